// Decides when a batch log gets a line on a job's progress, and words that line.
#pragma once

#include <string>
#include <string_view>

namespace hemera {

/// Writes a time roughly, as "40 s", "12 min" or "3.5 h".
std::string duration_text(double seconds);

/// The first line is due after 10 s. Each wait is then as long as the job so far, but at most five minutes.
class ProgressLog {
  public:
    /// Takes a report that comes this many seconds after the job's start. Returns an empty text unless a line is due.
    std::string line(std::string_view stage, double fraction, double seconds);

  private:
    struct Mark {
        double seconds = 0;
        double fraction = 0;
    };

    static constexpr double shortest_wait = 10;
    static constexpr double longest_wait = 300;

    std::string stage_;
    double due_ = shortest_wait;
    Mark stage_start_;
    /// The rate is measured from here.
    Mark base_;
    double last_fraction_ = 0;
};

}  // namespace hemera
