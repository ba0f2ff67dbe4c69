#include "support/os/child.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "support/error.h"
#include "support/os/environment.h"
#include "support/os/files.h"
#include "support/os/windows/win32.h"
#include "support/text.h"

namespace strop::os {
namespace {

const std::vector<std::string> kShell = {"cmd.exe", "/d", "/v:off", "/s", "/c"};

// The given handles, and no others, go to the child: another thread may be starting one too.
class InheritedHandles {
 public:
  explicit InheritedHandles(std::array<HANDLE, 3> handles) : handles_(handles) {
    for (const HANDLE handle : handles_) {
      SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    }
    SIZE_T bytes = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &bytes);
    storage_.resize(bytes);
    InitializeProcThreadAttributeList(list(), 1, 0, &bytes);
    UpdateProcThreadAttribute(list(), 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles_.data(),
                              sizeof handles_, nullptr, nullptr);
  }
  InheritedHandles(const InheritedHandles&) = delete;
  InheritedHandles& operator=(const InheritedHandles&) = delete;
  ~InheritedHandles() { DeleteProcThreadAttributeList(list()); }

  LPPROC_THREAD_ATTRIBUTE_LIST list() {
    return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage_.data());
  }

 private:
  std::array<HANDLE, 3> handles_;
  std::vector<std::byte> storage_;
};

// Without quotes, cmd would read bin/test as the program bin with the switch /test.
bool needs_quotes(std::string_view word) {
  if (word.starts_with('/')) word.remove_prefix(1);
  const auto is_plain = [](char c) { return is_word_character(c) || contains("-.:\\+", {&c, 1}); };
  return word.empty() || !std::ranges::all_of(word, is_plain);
}

// A program splits its own command line. By the C library's rules, backslashes are special only
// before a quote. cmd heeds `%` and `"` even inside quotes, so it gets them outside, after a `^`.
std::string quoted_word(std::string_view word, bool is_for_cmd) {
  if (!needs_quotes(word)) return std::string(word);
  std::string text = "\"";
  size_t backslashes = 0;
  for (const char character : word) {
    if (character == '"') {
      text += std::string(backslashes, '\\') + (is_for_cmd ? R"("\^"")" : R"(\")");
    } else if (character == '%' && is_for_cmd) {
      text += std::string(backslashes, '\\') + R"("^%")";
    } else {
      text += character;
    }
    backslashes = character == '\\' ? backslashes + 1 : 0;
  }
  return text + std::string(backslashes, '\\') + '"';
}

// cmd takes the rest of its line as it stands, between the first quote and the last.
std::wstring command_line_of(std::span<const std::string> arguments) {
  if (std::ranges::equal(arguments.first(arguments.size() - 1), kShell)) {
    return to_utf16(fmt::format("{} \"{}\"", join(kShell, " "), arguments.back()));
  }
  std::vector<std::string> words;
  for (const std::string& argument : arguments) words.push_back(quoted_word(argument, false));
  return to_utf16(join(words, " "));
}

std::wstring environment_block(const Command& command) {
  std::map<std::string, std::string> variables = all_variables();
  for (const auto& [name, value] : command.environment) variables[upper_case(name)] = value;
  std::wstring block;
  for (const auto& [name, value] : variables) block += to_utf16(name + "=" + value) + L'\0';
  return block + L'\0';
}

}  // namespace

// One of the child's output streams, as a pipe that we read.
struct ChildStream {
  // Such a pipe cannot be waited for, so it holds what may come between two looks.
  ChildStream() {
    constexpr DWORD kBytes = 1 << 20;
    HANDLE read_end = nullptr;
    HANDLE write_end = nullptr;
    if (!with_errno(CreatePipe(&read_end, &write_end, nullptr, kBytes))) {
      fail("cannot make a pipe: {}", std::strerror(errno));
    }
    our_end = own(read_end);
    child_end = own(write_end);
  }

  DWORD waiting_bytes() const {
    DWORD count = 0;
    return PeekNamedPipe(our_end.get(), nullptr, 0, nullptr, &count, nullptr) ? count : 0;
  }

  bool append_to(std::string& text) const {
    std::string chunk(waiting_bytes(), '\0');
    DWORD count = 0;
    if (!chunk.empty()) ReadFile(our_end.get(), chunk.data(), chunk.size(), &count, nullptr);
    text.append(chunk, 0, count);
    return count > 0;
  }

  Handle child_end;
  Handle our_end;
};

struct Child::State {
  ChildStream output;
  ChildStream errors;
  Handle job;
  Handle process;
};

// The child's descendants join its job, which ends them all when it is closed, even by our death.
Child::Child(const std::filesystem::path& program, const Command& command)
    : state_(std::make_unique<State>()) {
  const auto check = [&](bool succeeded) {
    if (!with_errno(succeeded)) fail("cannot start {}: {}", program.string(), std::strerror(errno));
  };
  auto& [output, errors, job, process] = *state_;
  job = own(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  check(SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits,
                                sizeof limits));

  const Descriptor no_input = open_to_read("/dev/null");
  InheritedHandles inherited(
      {handle_of(no_input.get()), output.child_end.get(), errors.child_end.get()});
  STARTUPINFOEXW startup = {
      .StartupInfo = {.cb = sizeof startup,
                      .dwFlags = STARTF_USESTDHANDLES,
                      .hStdInput = handle_of(no_input.get()),
                      .hStdOutput = output.child_end.get(),
                      .hStdError = (command.merges_errors ? output : errors).child_end.get()},
      .lpAttributeList = inherited.list()};
  PROCESS_INFORMATION started = {};
  check(CreateProcessW(program.c_str(), command_line_of(command.arguments).data(), nullptr, nullptr,
                       TRUE,
                       CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP | CREATE_UNICODE_ENVIRONMENT |
                           EXTENDED_STARTUPINFO_PRESENT,
                       environment_block(command).data(),
                       command.directory.empty() ? nullptr : command.directory.c_str(),
                       &startup.StartupInfo, &started));
  process = own(started.hProcess);
  const Handle thread = own(started.hThread);
  AssignProcessToJobObject(job.get(), process.get());
  ResumeThread(thread.get());
  output.child_end.reset();
  errors.child_end.reset();
}

Child::~Child() {
  if (state_->process) finish();
}

void Child::wait_briefly() {
  constexpr DWORD kPauseMs = 10;
  if (state_->output.waiting_bytes() > 0 || state_->errors.waiting_bytes() > 0) return;
  WaitForSingleObject(state_->process.get(), kPauseMs);
}

bool Child::read_some(std::string& output, std::string& errors) {
  const bool had_output = state_->output.append_to(output);
  return state_->errors.append_to(errors) || had_output;
}

bool Child::has_exited() const {
  return WaitForSingleObject(state_->process.get(), 0) != WAIT_TIMEOUT;
}

int Child::finish() {
  constexpr UINT kKilled = 128 + 9;
  const Handle process = std::move(state_->process);
  TerminateJobObject(state_->job.get(), kKilled);
  TerminateProcess(process.get(), kKilled);  // In case it could not join the job.
  WaitForSingleObject(process.get(), INFINITE);
  DWORD code = kKilled;
  GetExitCodeProcess(process.get(), &code);
  return static_cast<int>(code);
}

std::vector<std::filesystem::path> program_folders() {
  const std::string path = replace_all(variable("PATH").value_or(""), "\"", "");
  std::vector<std::filesystem::path> folders;
  for (const std::string_view folder : split(path, ';')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  // cmd is there, whatever PATH says.
  folders.emplace_back(
      text_from([](wchar_t* text, DWORD size) { return GetSystemDirectoryW(text, size); }));
  return folders;
}

// Batch files are left out, since cmd would take their arguments for commands.
std::optional<std::filesystem::path> program_at(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::path with_suffix = path.native() + L".exe";
  if (is_regular_file(with_suffix, ignored)) return with_suffix;
  DWORD kind = 0;
  const std::filesystem::path suffix = fold_case(path.extension());
  if (suffix == ".BAT" || suffix == ".CMD" || !GetBinaryTypeW(path.c_str(), &kind)) {
    return std::nullopt;
  }
  return path;
}

std::string how_to_install(std::string_view program, std::string_view /*packages*/) {
  // Installers for Windows need not give a compiler these names.
  if (program == "cc") return "install a gcc or clang, and set STROP_HOST_CC to its path";
  if (program == "clang-19") {
    return "install LLVM 19, copy its clang.exe to clang-19.exe, and add its folder to PATH";
  }
  return fmt::format("install {}.exe, and add its folder to PATH", program);
}

std::vector<std::string> shell_arguments(const std::string& line) {
  require(!contains(trim(line), "\n"),
          "the command has a line break, where cmd would cut it short. Put it in a script, and "
          "name that");
  std::vector<std::string> arguments = kShell;
  arguments.emplace_back(trim(line));
  return arguments;
}

std::string quote_for_shell(std::string_view word) { return quoted_word(word, true); }

}  // namespace strop::os
