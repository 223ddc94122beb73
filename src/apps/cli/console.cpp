#include "apps/cli/console.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <unistd.h>

namespace hemera::cli {

namespace {

/// These control characters move the cursor to the start of the line, and erase the line.
constexpr std::string_view erase_line = "\r\033[K";

}  // namespace

Console::Console(Mode mode)
    : is_silent_(mode == Mode::silent), is_terminal_(!is_silent_ && isatty(STDERR_FILENO) != 0) {}

void Console::clear() {
    if (!stage_.empty()) static_cast<void>(std::fputs(std::string(erase_line).c_str(), stderr));
    stage_.clear();
}

void Console::note(std::string_view message) {
    clear();
    if (!is_silent_) fmt::print(stderr, "{}\n", message);
}

void Console::progress(std::string_view stage, double fraction) {
    using namespace std::chrono_literals;
    constexpr std::size_t bar_width = 30;
    if (!is_terminal_) {
        if (const std::string line = log_.line(stage, fraction, age_.seconds()); !line.empty()) note(line);
        return;
    }
    const Clock::time_point now = Clock::now();
    if (stage != stage_) {
        stage_ = stage;
        stage_start_ = now;
    } else if (now - last_drawn_ < 100ms) {
        return;
    }
    last_drawn_ = now;
    fraction = std::clamp(fraction, 0.0, 1.0);
    const double elapsed = std::chrono::duration<double>(now - stage_start_).count();
    const std::string left =
        fraction > 0 && elapsed > 0.2 ? duration_text(elapsed * (1 - fraction) / fraction) + " left" : "";
    fmt::print(stderr, "{}{:12} [{:{}}] {:3.0f}%  {}", erase_line, stage,
               std::string(static_cast<std::size_t>(fraction * bar_width), '#'), bar_width, 100 * fraction, left);
}

}  // namespace hemera::cli
