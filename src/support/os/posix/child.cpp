#include "support/os/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "support/error.h"
#include "support/os/environment.h"
#include "support/os/files.h"
#include "support/text.h"

namespace strop::os {
namespace {

bool make_pipe(std::array<int, 2>& ends) {
#ifdef __APPLE__
  return pipe(ends.data()) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 &&
         fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
#else
  return pipe2(ends.data(), O_CLOEXEC) == 0;
#endif
}

std::vector<std::string> child_environment(const Command& command) {
  std::map<std::string, std::string> variables = all_variables();
  for (const auto& [name, value] : command.environment) variables[name] = value;
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(name + "=" + value);
  return entries;
}

std::vector<char*> as_c_array(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(),
                         [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  return pointers;
}

}  // namespace

// One of the child's output streams, as a pipe that we read.
struct ChildStream {
  ChildStream() {
    std::array<int, 2> ends{};
    if (!make_pipe(ends)) fail("cannot make a pipe: {}", std::strerror(errno));
    our_end = Descriptor(ends[0]);
    child_end = Descriptor(ends[1]);
    fcntl(our_end.get(), F_SETFL, O_NONBLOCK);
  }

  bool append_to(std::string& text) {
    if (!our_end.is_open()) return false;
    std::array<char, 1 << 16> chunk;
    const std::int64_t count = read_some(our_end, chunk);
    if (count > 0) text.append(chunk.data(), count);
    if (count == 0) our_end = Descriptor();
    return count > 0;
  }

  Descriptor child_end;
  Descriptor our_end;
};

struct Child::State {
  ChildStream output;
  ChildStream errors;
  pid_t id = -1;
};

// The child leads a process group of its own, so that its descendants can be ended with it.
Child::Child(const std::filesystem::path& program, const Command& command)
    : state_(std::make_unique<State>()) {
  const std::vector<std::string> environment = child_environment(command);
  const std::vector<char*> argv = as_c_array(command.arguments);
  const std::vector<char*> envp = as_c_array(environment);
  const Descriptor no_input = open_to_read("/dev/null");
  auto& [output, errors, id] = *state_;

  id = fork();
  if (id < 0) fail("cannot start {}: {}", program.string(), std::strerror(errno));
  if (id > 0) {
    setpgid(id, id);
    output.child_end = Descriptor();
    errors.child_end = Descriptor();
    return;
  }
  setpgid(0, 0);
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
  dup2(no_input.get(), STDIN_FILENO);
  dup2(output.child_end.get(), STDOUT_FILENO);
  dup2((command.merges_errors ? output : errors).child_end.get(), STDERR_FILENO);
  if (command.directory.empty() || chdir(command.directory.c_str()) == 0) {
    execve(program.c_str(), argv.data(), envp.data());
  }
  std::perror(program.c_str());
  _exit(127);
}

Child::~Child() {
  if (state_->id > 0) finish();
}

void Child::wait_briefly() {
  const Descriptor& output = state_->output.our_end;
  const Descriptor& errors = state_->errors.our_end;
  std::array<pollfd, 2> pipes = {{{output.get(), POLLIN}, {errors.get(), POLLIN}}};
  const bool pipe_will_signal_exit = output.is_open() || errors.is_open();
  poll(pipes.data(), pipes.size(), pipe_will_signal_exit ? 50 : 1);
}

bool Child::read_some(std::string& output, std::string& errors) {
  const bool had_output = state_->output.append_to(output);
  return state_->errors.append_to(errors) || had_output;
}

// Leaves it unreaped, so that its group's id cannot be reused before `finish`.
bool Child::has_exited() const {
  siginfo_t info = {};
  return waitid(P_PID, state_->id, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

int Child::finish() {
  const pid_t id = std::exchange(state_->id, -1);
  kill(-id, SIGKILL);
  int status = 0;
  while (waitpid(id, &status, 0) < 0 && errno == EINTR) continue;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

std::vector<std::filesystem::path> program_folders() {
  const std::string path = variable("PATH").value_or("/usr/bin:/bin");
  const std::vector<std::string_view> folders = split(path, ':');
  return {folders.begin(), folders.end()};
}

std::optional<std::filesystem::path> program_at(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored) || access(path.c_str(), X_OK) != 0) return std::nullopt;
  return path;
}

std::string how_to_install(std::string_view /*program*/, std::string_view packages) {
  return fmt::format("sudo apt-get install {}", packages);
}

std::vector<std::string> shell_arguments(const std::string& line) { return {"sh", "-c", line}; }

std::string quote_for_shell(std::string_view word) {
  const auto is_plain = [](char c) {
    return is_word_character(c) || contains("-./:=,@%+", {&c, 1});
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return "'" + replace_all(word, "'", "'\\''") + "'";
}

}  // namespace strop::os
