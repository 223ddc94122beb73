#include "core/support/progress_log.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace hemera {

std::string duration_text(double seconds) {
    if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
    return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string ProgressLog::line(std::string_view stage, double fraction, double seconds) {
    // A resumed job first races through its journal, so the start of a stage is left out of the rate.
    constexpr double settling_seconds = 2;
    const Mark now{seconds, std::isnan(fraction) ? 0 : std::clamp(fraction, 0.0, 1.0)};
    if (stage != stage_ || (now.fraction == 0 && last_fraction_ > 0)) {
        stage_ = stage;
        stage_start_ = base_ = now;
    }
    last_fraction_ = now.fraction;
    if (seconds < due_) {
        if (seconds < stage_start_.seconds + settling_seconds) base_ = now;
        return "";
    }
    due_ = seconds + std::min(seconds, longest_wait);
    std::string start = fmt::format("Progress after {}: {}", duration_text(std::floor(seconds)), stage);
    if (now.fraction == 0) return start;
    std::string done = fmt::format("{}, {:.1f}% done", start, 100 * now.fraction);
    if (now.fraction <= base_.fraction || seconds <= base_.seconds) return done;
    const double rate = (now.fraction - base_.fraction) / (seconds - base_.seconds);
    return fmt::format("{}, {:.{}f}% a minute, {} left", done, 6000 * rate, 6000 * rate < 1 ? 3 : 1,
                       duration_text((1 - now.fraction) / rate));
}

}  // namespace hemera
