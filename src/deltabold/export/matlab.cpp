#include "deltabold/export/matlab.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "deltabold/core/text.hpp"
#include "deltabold/io/matrix_text.hpp"

namespace deltabold::exports::matlab {

std::string format_text(const std::string& text) {
  std::string escaped = boost::replace_all_copy(text, "'", "''");
  std::ranges::replace_if(
      escaped, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return "'" + escaped + "'";
}

std::string format_cells(const std::vector<std::string>& expressions) {
  const bool is_long =
      std::ranges::any_of(expressions, [](const std::string& text) { return text.size() > 40; });
  return "{" + join_strings(expressions, is_long ? ", ...\n    " : ", ") + "}";
}

std::string format_texts(const std::vector<std::string>& texts) {
  std::vector<std::string> expressions(texts.size());
  std::ranges::transform(texts, expressions.begin(), format_text);
  return format_cells(expressions);
}

std::string format_matrix(const Eigen::MatrixXd& matrix) {
  return "[" +
         boost::replace_all_copy(std::string(trim_whitespace(io::format_matrix_text(matrix))), "\n", "; ") +
         "]";
}

std::string format_path(const std::filesystem::path& path, const std::filesystem::path& script_directory) {
  return fmt::format("fullfile(here, {})", format_text(std::filesystem::proximate(path, script_directory)));
}

std::string format_contrast(const std::string& name, bool is_f, const Eigen::MatrixXd& weights) {
  return fmt::format("contrasts{{end + 1}}.{}con = struct('name', {}, 'weights', {}, 'sessrep', 'none');\n",
                     is_f ? 'f' : 't', format_text(name), format_matrix(weights));
}

std::string get_batch_name(const std::string& stem) {
  return boost::replace_all_copy(stem, "-", "_") + "_batch.m";
}

std::string format_batch_setup(const std::string& results_name) {
  return fmt::format(R"(here = fileparts(mfilename('fullpath'));
results = fullfile(here, {});
model_file = fullfile(results, 'SPM.mat');
spm('defaults', 'fmri');
spm_jobman('initcfg');
if ~exist(results, 'dir'), mkdir(results); end
if exist(model_file, 'file'), delete(model_file); end
)",
                     format_text(results_name));
}

std::string format_decompression(std::size_t indent) {
  const std::string statements = R"(file = regexprep(file, '\.hdr(\.gz|)$', '.img$1');
if strcmp(file(end - 2:end), '.gz')
    for compressed = unique({file, regexprep(file, '\.img\.gz$', '.hdr.gz')})
        % From a copy, because Octave's gunzip can remove its input.
        [~, name] = fileparts(compressed{1});
        copyfile(compressed{1}, fullfile(work, [name '.gz']), 'f');
        if exist(fullfile(work, name), 'file'), delete(fullfile(work, name)); end
        gunzip(fullfile(work, [name '.gz']));
    end
    [~, name] = fileparts(file);
    file = fullfile(work, name);
end)";
  return boost::replace_all_copy(statements, "\n", "\n" + std::string(indent, ' '));
}

std::string format_estimation() {
  return R"(matlabbatch = {};
matlabbatch{1}.spm.stats.fmri_est.spmmat = {model_file};
matlabbatch{2}.spm.stats.con.spmmat = {model_file};
matlabbatch{2}.spm.stats.con.consess = contrasts;
spm_jobman('run', matlabbatch);
)";
}

}  // namespace deltabold::exports::matlab
