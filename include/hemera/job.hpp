// Runs the commands of the program `hemera` from C++. Bad input throws std::invalid_argument, and any other failure
// throws std::runtime_error.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "hemera/hardware.hpp"

namespace hemera {

/// One command of the program `hemera`. Jobs share nothing, so any number may run at once.
struct Job {
    enum class Command : std::uint8_t { generate, smear, weigh, fit, decay, pulses, tracks };

    Command command;
    /// The path of the card. For `generate` it may be a process string instead. It may be empty if the settings say
    /// all.
    std::string card{};
    /// The file of events or data that the command reads. For `tracks` it may be a folder.
    std::string input{};
    /// The file that the command writes. If this is empty, the command's default is used.
    std::string output{};
    /// Entries that override the card's, as with the option --set. An example is {"collider.sqrt_s", "13600"}.
    std::vector<std::pair<std::string, std::string>> settings{};
    Hardware hardware{};
    /// Whether to discard the journal of a run that was stopped. Otherwise the job resumes from it.
    bool restart = false;

    /// These callbacks receive messages and progress, from one of the job's threads at a time. The fraction runs from 0
    /// to 1 in each stage.
    std::function<void(std::string_view message)> on_note{};
    std::function<void(std::string_view stage, double fraction)> on_progress{};
};

/// Runs the job, and returns the JSON that the command prints with --json. A request to stop ends the job with an
/// exception, and leaves no output but the journal.
HEMERA_EXPORT std::string run(const Job& job, const std::stop_token& stop = {});

/// Runs the job on a new thread, which passes either the JSON or the exception to the callback. The callback must not
/// throw. Destroying the thread stops the job.
[[nodiscard]] HEMERA_EXPORT std::jthread submit(
    Job job, std::function<void(std::string json, std::exception_ptr failure)> callback);

}  // namespace hemera
