#include "os/process.h"

#include <array>
#include <climits>
#include <cstdlib>
#include <ctime>

#include <fcntl.h>
#include <unistd.h>

#include "os/files.h"

namespace preflight {

std::map<std::string, std::string> process_environment() {
    std::map<std::string, std::string> environment;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        if (const std::size_t equals = text.find('='); equals != std::string_view::npos)
            environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return environment;
}

void replace_environment(const std::map<std::string, std::string>& variables) {
    clearenv();
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
}

std::string host_name() {
    std::array<char, HOST_NAME_MAX + 1> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

std::string node_name() {
    const char* given = std::getenv("NODE_NAME");
    const bool is_pod = std::getenv("KUBERNETES_SERVICE_HOST") != nullptr;
    return is_pod && given != nullptr && *given != '\0' ? given : host_name();
}

std::int64_t ticks_since_boot() {
    timespec now{};
    clock_gettime(CLOCK_BOOTTIME, &now);
    const std::int64_t each_second = sysconf(_SC_CLK_TCK);
    return now.tv_sec * each_second + now.tv_nsec * each_second / 1'000'000'000;
}

std::optional<std::int64_t> start_of_process(int process) {
    constexpr std::size_t start_field = 19; // counted from after the program's name, which may hold spaces
    const std::string line =
        read_attribute(process == getpid() ? "/proc/self/stat" : sformat("/proc/{}/stat", process));
    const Strings fields = words(line.substr(line.rfind(')') + 1));
    return fields.size() > start_field ? parse_integer(fields[start_field]) : std::nullopt;
}

void reserve_standard_descriptors() {
    // open gives the lowest number that is free.
    for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", (descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

} // namespace preflight
