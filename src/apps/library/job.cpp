// Implements the public functions run() and submit(), which run the same commands as the command line does.
#include "hemera/job.hpp"

#include "apps/commands/commands.hpp"
#include "apps/library/submissions.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/memory.hpp"

namespace hemera {

namespace {

class JobReporter : public Reporter {
  public:
    explicit JobReporter(const Job& job) : job_(job) {}

    void note(std::string_view message) override {
        if (job_.on_note) job_.on_note(message);
    }
    void progress(std::string_view stage, double fraction) override {
        if (job_.on_progress) job_.on_progress(stage, std::clamp(fraction, 0.0, 1.0));
    }

  private:
    const Job& job_;
};

}  // namespace

std::string run(const Job& job, const std::stop_token& stop) {
    // These are in the order of Job::Command.
    constexpr std::array all{commands::run_generate, commands::run_smear,  commands::run_weigh, commands::run_fit,
                             commands::run_decay,    commands::run_pulses, commands::run_tracks};
    commands::Options options;
    options.card_or_process = job.card;
    options.events = job.input;
    if (!job.input.empty()) options.tracks.events = {job.input};
    if (!job.output.empty()) options.output = job.output;
    options.overrides = overrides_of(job.settings);
    options.json = true;
    options.restart = job.restart;
    options.machine = {job.hardware.backend, job.hardware.threads};
    options.precision = job.hardware.precision;

    const StopCheck check = [&] { return stop.stop_requested(); };
    const InterruptScope scope(&check);
    Ranks alone;
    JobReporter reporter(job);
    commands::Outcome outcome = explaining_lack_of_memory(
        [&] { return all.at(static_cast<std::size_t>(job.command))(options, alone, reporter); });
    if (!outcome.failure.empty()) throw std::runtime_error(outcome.failure);
    return std::move(outcome.json);
}

std::jthread submit(Job job, std::function<void(std::string, std::exception_ptr)> callback) {
    return std::jthread([job = std::move(job), callback = std::move(callback)](const std::stop_token& stop) {
        std::string json;
        std::exception_ptr failure;
        try {
            json = run(job, stop);
        } catch (...) {
            failure = std::current_exception();
        }
        callback(std::move(json), failure);
    });
}

}  // namespace hemera
