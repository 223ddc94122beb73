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

// Bad input throws std::invalid_argument, and any other failure std::runtime_error.
namespace hemera {

/// One command of the program `hemera`. Jobs share nothing, so any number may run at once.
struct Job {
    enum class Command : std::uint8_t { generate, smear, weigh, fit };

    Command command;
    /// A card's path; for `generate` also a process. It may be empty if the settings say all.
    std::string card{};
    /// The events or data.
    std::string input{};
    /// If empty, the command's default.
    std::string output{};
    /// Keys and values as for --set, such as {"collider.sqrt_s", "13600"}.
    std::vector<std::pair<std::string, std::string>> settings{};
    Hardware hardware{};
    /// Discards the journal of a run that was stopped, in place of going on from it.
    bool restart = false;

    /// Called by one of the job's threads at a time. A fraction runs from 0 to 1 in each stage.
    std::function<void(std::string_view message)> on_note{};
    std::function<void(std::string_view stage, double fraction)> on_progress{};
};

/// Gives the command's JSON. A stop is an exception, and leaves no output but the journal.
HEMERA_EXPORT std::string run(const Job& job, const std::stop_token& stop = {});

/// The same on a new thread, which calls back with the JSON or else the exception. The callback must not throw.
/// Destroying the thread stops the job.
[[nodiscard]] HEMERA_EXPORT std::jthread submit(
    Job job, std::function<void(std::string json, std::exception_ptr failure)> callback);

}  // namespace hemera
