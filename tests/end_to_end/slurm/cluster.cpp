#include "tests/end_to_end/slurm/cluster.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "deltabold/core/shell.hpp"
#include "tests/support/program.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;

std::string get_host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// Slurm listens at whatever the host's name stands for.
std::string get_host_address() {
  const hostent* host = gethostbyname(get_host_name().c_str());
  return host == nullptr ? "" : inet_ntoa(*reinterpret_cast<in_addr*>(host->h_addr_list[0]));
}

std::array<int, 2> find_free_ports() {
  std::array<int, 2> sockets{}, ports{};
  for (std::size_t i = 0; i < ports.size(); ++i) {
    sockets.at(i) = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {inet_addr(get_host_address().c_str())}};
    socklen_t size = sizeof address;
    if (bind(sockets.at(i), reinterpret_cast<sockaddr*>(&address), size) != 0)
      throw std::runtime_error("no free port");
    getsockname(sockets.at(i), reinterpret_cast<sockaddr*>(&address), &size);
    ports.at(i) = ntohs(address.sin_port);
  }
  for (const int descriptor : sockets) close(descriptor);
  return ports;
}

std::string format_configuration(const fs::path& directory) {
  const std::array<int, 2> ports = find_free_ports();
  return fmt::format(R"(ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName={host} NodeAddr={address} CPUs=4 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES State=UP
)",
                     fmt::arg("host", get_host_name().substr(0, get_host_name().find('.'))),
                     fmt::arg("address", get_host_address()), fmt::arg("controller_port", ports[0]),
                     fmt::arg("node_port", ports[1]), fmt::arg("user", getpwuid(getuid())->pw_name),
                     fmt::arg("folder", directory.string()));
}

}  // namespace

std::optional<std::string> Cluster::get_skip_reason() {
  for (const char* file :
       {"/usr/sbin/munged", "/usr/sbin/slurmctld", "/usr/sbin/slurmd", "/usr/bin/sbatch"}) {
    if (!fs::exists(file)) return fmt::format("{} is absent", file);
  }
  if (!fs::exists("/sys/fs/cgroup")) return "slurmd needs /sys/fs/cgroup";
  if (!get_host_address().starts_with("127.")) return "the host's name is not a loopback address";
  return std::nullopt;
}

Cluster::Cluster() {
  setenv("SLURM_CONF",
         directory_.write_file("slurm.conf", format_configuration(directory_.get_path())).c_str(), 1);
  try {
    // munged insists that anyone can reach its socket.
    run_command("chmod 755 . && mkdir state spool && /usr/sbin/mungekey --create --keyfile munge.key");
    start_daemon(
        "munged --foreground --key-file $PWD/munge.key --socket $PWD/munge.socket --pid-file $PWD/munge.pid "
        "--seed-file $PWD/munge.seed");
    wait_for_output("test -S munge.socket && echo up", "up\n");
    start_daemon("slurmctld -D");
    start_daemon("slurmd -D");
    wait_for_output("sinfo --noheader --format=%T", "idle\n");
  } catch (...) {
    stop_daemons();
    throw;
  }
}

Cluster::~Cluster() {
  if (!run_command("squeue --noheader").empty()) run_command("scancel --partition=main");
  stop_daemons();
}

void Cluster::start_daemon(const std::string& daemon) {
  const std::string command = fmt::format("cd {} && exec /usr/sbin/{} >>daemons.log 2>&1",
                                          quote_shell_word(directory_.get_path()), daemon);
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot start " + daemon);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);  // should the test itself be killed
    execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
    _exit(1);
  }
  daemons_.push_back(child);
}

void Cluster::stop_daemons() {
  for (; !daemons_.empty(); daemons_.pop_back()) {
    kill(daemons_.back(), SIGTERM);
    waitpid(daemons_.back(), nullptr, 0);
  }
  unsetenv("SLURM_CONF");
}

std::string Cluster::run_command(const std::string& command) const {
  const int status = std::system(
      fmt::format("cd {} && ({}) >answer 2>>daemons.log", quote_shell_word(directory_.get_path()), command)
          .c_str());
  return status == 0 ? read_file(directory_ / "answer") : "";
}

void Cluster::wait_for_output(const std::string& command, const std::string& text) const {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 5min;
  while (run_command(command) != text) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error(
          fmt::format("{} never gave {}{}", command, text, read_file(directory_ / "daemons.log")));
    std::this_thread::sleep_for(300ms);
  }
}

}  // namespace deltabold::test
