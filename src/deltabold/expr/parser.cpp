#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tao/pegtl.hpp>

#include "deltabold/core/missing.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/expr/expression.hpp"

namespace deltabold::expr {
namespace {

constexpr std::size_t max_source_length = 4000;
constexpr int max_nesting_depth = 50;

struct Function {
  Op op;
  std::size_t arguments = 1;
};

const std::map<std::string, Function>& get_functions() {
  static const std::map<std::string, Function> table{
      {"abs", {Op::abs}},         {"sign", {Op::sign}},        {"sqrt", {Op::sqrt}},
      {"exp", {Op::exp}},         {"log", {Op::log}},          {"ln", {Op::log}},
      {"log10", {Op::log10}},     {"log2", {Op::log2}},        {"log1p", {Op::log1p}},
      {"sin", {Op::sin}},         {"cos", {Op::cos}},          {"tanh", {Op::tanh}},
      {"sigmoid", {Op::sigmoid}}, {"floor", {Op::floor}},      {"ceil", {Op::ceil}},
      {"round", {Op::round}},     {"pow", {Op::power, 2}},     {"min", {Op::min, 2}},
      {"max", {Op::max, 2}},      {"if", {Op::choose, 3}},     {"missing", {Op::missing}},
      {"first", {Op::first}},     {"substr", {Op::substr, 3}}, {"previous", {Op::previous}},
      {"mean", {Op::mean}},       {"median", {Op::median}},    {"sd", {Op::sd}},
      {"fold", {Op::fold}},       {"exact", {Op::exact}}};
  return table;
}

/// The grammar never backtracks over an action, so the tree is built on a stack.
struct Builder {
  const SourceLocation& location;
  std::vector<Node> stack;
  /// For each open call or index, where its arguments start on the stack.
  std::vector<std::size_t> open;

  void reduce_operands(Op op, std::size_t count, std::string text) {
    Node node{op, 0, std::move(text), {}};
    std::move(stack.end() - static_cast<std::ptrdiff_t>(count), stack.end(),
              std::back_inserter(node.arguments));
    stack.resize(stack.size() - count);
    stack.push_back(std::move(node));
  }

  /// Folds the arguments since the last opening bracket into the name before it.
  Node& close(Op op) {
    const std::size_t start = open.back();
    open.pop_back();
    reduce_operands(op, stack.size() - start, stack[start - 1].text);
    stack.erase(stack.end() - 2);
    return stack.back();
  }
};

namespace grammar {

using namespace tao::pegtl;

struct Gap : star<space> {};
template <class Rule>
struct Token : seq<Rule, Gap> {};
struct Letter : sor<identifier_first, utf8::range<0xC0, 0x1FFF>> {};
struct NameCharacter : sor<Letter, digit, one<'.'>> {};
template <char... Letters>
struct Word : seq<string<Letters...>, not_at<NameCharacter>> {};
struct And : Word<'a', 'n', 'd'> {};
struct Or : Word<'o', 'r'> {};
struct Not : Word<'n', 'o', 't'> {};

struct Whole;
struct Number : seq<sor<seq<plus<digit>, opt<one<'.'>, star<digit>>>, seq<one<'.'>, plus<digit>>>,
                    opt<one<'e', 'E'>, opt<one<'+', '-'>>, plus<digit>>> {};
struct Constant : sor<Word<'n', '/', 'a'>, Word<'t', 'r', 'u', 'e'>, Word<'f', 'a', 'l', 's', 'e'>> {};
template <char Quote>
struct Quoted : if_must<one<Quote>, until<one<Quote>>> {};
struct Text : sor<Quoted<'"'>, Quoted<'\''>> {};
struct PlainName : seq<not_at<sor<And, Or, Not>>, Letter, star<NameCharacter>> {};
struct Name : sor<Quoted<'`'>, seq<PlainName, opt<Quoted<'`'>>>> {};
template <char Bracket>
struct Open : Token<one<Bracket>> {};
struct Arguments : list_must<Whole, Token<one<','>>> {};
struct Call : if_must<Open<'('>, Arguments, one<')'>> {};
struct Index : if_must<Open<'['>, Arguments, one<']'>> {};
struct Atom : Token<sor<Number, Constant, Text, if_must<Token<one<'('>>, Whole, one<')'>>,
                        seq<Token<Name>, opt<sor<Call, Index>>>>> {};

template <Op op, std::size_t count, class Symbol, class Operand>
struct Apply : if_must<Token<Symbol>, Operand> {};
template <Op op, class Symbol, class Operand>
using Infix = Apply<op, 2, Symbol, Operand>;

struct Signed;
struct Power : seq<Atom, opt<Infix<Op::power, sor<one<'^'>, two<'*'>>, Signed>>> {};
struct Signed : sor<Apply<Op::negate, 1, one<'-'>, Signed>, if_must<Token<one<'+'>>, Signed>, Power> {};
struct Product
    : seq<Signed, star<sor<Infix<Op::multiply, one<'*'>, Signed>, Infix<Op::divide, one<'/'>, Signed>,
                           Infix<Op::remainder, one<'%'>, Signed>>>> {};
struct Sum
    : seq<Product, star<sor<Infix<Op::add, one<'+'>, Product>, Infix<Op::subtract, one<'-'>, Product>>>> {};
struct Comparison
    : seq<Sum, opt<sor<Infix<Op::equal, two<'='>, Sum>, Infix<Op::not_equal, string<'!', '='>, Sum>,
                       Infix<Op::less_equal, string<'<', '='>, Sum>, Infix<Op::less, one<'<'>, Sum>,
                       Infix<Op::greater_equal, string<'>', '='>, Sum>, Infix<Op::greater, one<'>'>, Sum>>>> {
};
struct Negation : sor<Apply<Op::logical_not, 1, Not, Negation>, Comparison> {};
struct Conjunction : seq<Negation, star<Infix<Op::logical_and, And, Negation>>> {};
struct Whole : seq<Conjunction, star<Infix<Op::logical_or, Or, Conjunction>>> {};
struct Source : must<Gap, Whole, eof> {};

template <class Rule>
struct Build : nothing<Rule> {};

template <>
struct Build<Number> {
  static void apply(const auto& input, Builder& builder) {
    const std::optional<double> value = parse_number(input.string_view());
    if (!value)
      throw InputError("invalid_expression", builder.location, input.string() + " is out of range",
                       "use a smaller exponent");
    builder.stack.push_back({Op::number, *value, input.string(), {}});
  }
};

template <>
struct Build<Constant> {
  static void apply(const auto& input, Builder& builder) {
    const std::string word = input.string();
    builder.stack.push_back({Op::number, word == "n/a" ? not_available : double(word == "true"), word, {}});
  }
};

template <>
struct Build<Text> {
  static void apply(const auto& input, Builder& builder) {
    builder.stack.push_back({Op::text, 0, input.string().substr(1, input.size() - 2), {}});
  }
};

template <>
struct Build<Name> {
  static void apply(const auto& input, Builder& builder) {
    std::string name = input.string();
    std::erase(name, '`');
    builder.stack.push_back({Op::name, 0, std::move(name), {}});
  }
};

template <char Bracket>
struct Build<Open<Bracket>> {
  static void apply0(Builder& builder) { builder.open.push_back(builder.stack.size()); }
};

template <>
struct Build<Index> {
  static void apply0(Builder& builder) { builder.close(Op::index); }
};

template <>
struct Build<Call> {
  static void apply0(Builder& builder) {
    Node& call = builder.close(Op::name);
    const auto function = get_functions().find(call.text);
    if (function == get_functions().end()) {
      std::vector<std::string> names;
      for (const auto& entry : get_functions()) names.push_back(entry.first);
      throw InputError("unknown_name", builder.location, fmt::format("unknown function \"{}\"", call.text),
                       suggest_name(call.text, names));
    }
    if (call.arguments.size() != function->second.arguments) {
      throw InputError("invalid_expression", builder.location,
                       fmt::format("{}() is given {} arguments", call.text, call.arguments.size()),
                       fmt::format("give it {}", function->second.arguments));
    }
    call.op = function->second.op;
  }
};

template <Op op, std::size_t count, class Symbol, class Operand>
struct Build<Apply<op, count, Symbol, Operand>> {
  static void apply0(Builder& builder) { builder.reduce_operands(op, count, ""); }
};

}  // namespace grammar

void check_size(std::string_view source, const SourceLocation& location) {
  int depth = 0;
  for (const char c : source) {
    depth = std::max(0, depth + int(c == '(' || c == '[') - int(c == ')' || c == ']'));
    if (depth > max_nesting_depth || source.size() > max_source_length) {
      throw InputError("limit_exceeded", location,
                       fmt::format("the expression is over the limit of {} characters or {} nested brackets",
                                   max_source_length, max_nesting_depth),
                       "compute part of it beforehand, as a column");
    }
  }
}

std::string suggest_syntax_remedy(std::string_view source, std::string_view rest) {
  if (std::ranges::count(source, '(') > std::ranges::count(source, ')')) {
    return "close the bracket; inside YAML's {...} or [...], put an expression that holds commas in 'quotes'";
  }
  if (rest.empty()) return "complete the expression, and close its quotes";
  if (rest.starts_with('=')) return "compare with ==";
  if (rest.starts_with(',')) return "write numbers with a decimal point";
  if (rest.find_first_of("&|!~") == 0) return "write and, or, not";
  if (rest.find_first_of("<>") == 0) return "join two comparisons with and";
  return "put `backticks` around a column name that holds spaces or signs, and \"quotes\" around text";
}

}  // namespace

Expression::Expression(std::string source, SourceLocation location)
    : source_(std::move(source)), location_(std::move(location)) {
  check_size(source_, location_);
  Builder builder{location_, {}, {}};
  try {
    tao::pegtl::memory_input input(source_, "");
    tao::pegtl::parse<grammar::Source, grammar::Build>(input, builder);
  } catch (const tao::pegtl::parse_error& error) {
    const std::string_view rest = std::string_view(source_).substr(error.positions().front().byte);
    const std::string where =
        rest.empty() ? "ends too early" : fmt::format("cannot be read from \"{}\" on", rest);
    throw InputError("invalid_expression", location_, fmt::format("the expression \"{}\" {}", source_, where),
                     suggest_syntax_remedy(source_, rest));
  }
  root_ = std::move(builder.stack.back());
}

}  // namespace deltabold::expr
