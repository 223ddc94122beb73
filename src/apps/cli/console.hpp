// Shows a job's notes and progress in the terminal.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/support/progress_log.hpp"
#include "core/support/reporter.hpp"
#include "core/support/stopwatch.hpp"

namespace hemera::cli {

/// Prints notes to standard error. If that is a terminal, it also keeps a progress bar below them. Otherwise a long job
/// gets a plain line of progress now and then.
class Console : public Reporter {
  public:
    /// All MPI ranks but the first are silent, so that each note appears once.
    enum class Mode : std::uint8_t { speaking, silent };

    explicit Console(Mode mode);
    ~Console() override { clear(); }
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;

    void note(std::string_view message) override;
    void progress(std::string_view stage, double fraction) override;
    /// Erases the progress bar, so that other output can follow.
    void clear();

  private:
    using Clock = std::chrono::steady_clock;

    bool is_silent_;
    bool is_terminal_;
    /// The stage whose bar is on the screen. It is empty if no bar is.
    std::string stage_;
    Clock::time_point stage_start_;
    Clock::time_point last_drawn_;
    ProgressLog log_;
    Stopwatch age_;
};

}  // namespace hemera::cli
