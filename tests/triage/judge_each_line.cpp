// Triages each line of stdin as a log of its own, and prints the cause's signature and family, or "clean".
#include <iostream>

#include "triage/triage.h"

int main() try {
    for (std::string line; std::getline(std::cin, line);) {
        const auto cause = preflight::triage::triage_buffer(line).cause;
        std::cout << (cause ? cause->signature->id + " " + cause->signature->family : "clean") << '\n';
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
