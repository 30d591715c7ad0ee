// What the words of a program that no launcher's file knows still show.
#pragma once

#include <functional>

#include "job/launch.h"

namespace preflight {

/// Whether a launcher's line, or a Python program's, plainly starts at this word.
bool is_launch_at(const Strings& line, std::size_t at);
/// Has `read` follow a copy of the launch on a node of which nothing is known, and keeps only its objections.
void read_as_sent_elsewhere(Launch& launch, const std::function<void(Launch&)>& read);
/// The same for the command at this word, which gets variables that are not known either.
void read_line_sent_elsewhere(Launch& launch, std::size_t from);
/// If a launch stands among the words from this one on, the program starts it in its own way, and the job is lost.
bool lose_launch_among_arguments(Launch& launch, std::size_t from);
/// For a command without a folder, such as a package installs. `is_found` if it is a Python program on PATH.
void weigh_installed_command(Launch& launch, bool is_found);

/// Whether it is a system's own command that starts no other, such as `mkdir`.
bool is_chore(const std::string& program);
/// Whether it is one of nccl-tests.
bool is_nccl_test(const std::string& program);
/// Once COMMAND has been followed to its end.
MainCommand main_command_of(const Launch& launch);

} // namespace preflight
