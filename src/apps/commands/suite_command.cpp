// The command `bench --suite`, which scores a machine by running copies of fixed workloads side by side.

#include <algorithm>
#include <future>
#include <numeric>

#include "apps/commands/context.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/system.hpp"

namespace hemera::commands {

namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

struct Workload {
    std::string name;
    Words command;
    /// The field of the command's JSON that counts its events.
    std::string events;
    /// The name of the file that the command writes, if it writes one.
    std::string output{};
    /// A workload that times itself on events in memory names the JSON's fields with its rate and its checksum.
    std::string rate{};
    std::string checksum{};
    /// Its checksum must then be this, within the relative tolerance.
    double expected = 0;
    double tolerance = 0;
};

void check_result(const Workload& workload, double checksum) {
    if (std::abs(checksum / workload.expected - 1) <= workload.tolerance) return;
    throw std::runtime_error(
        fmt::format("the suite's workload {} gives the checksum {:.7g} in place of {:.7g}, so this "
                    "machine gets no score. Run 'hemera compare' on its card",
                    workload.name, checksum, workload.expected));
}

/// Runs this same program, as a user would, on the suite's cards. A version's cards in data/suite, and its commands,
/// must never change.
class Suite {
  public:
    Suite(const Options& options, std::size_t threads)
        : flags_{"--json", "--threads", std::to_string(threads), "--precision", options.precision},
          has_reconstruction_(options.bench.suite_version != "v1") {
        if (!options.machine.backend.empty()) flags_.insert(flags_.end(), {"--backend", options.machine.backend});
        if (options.machine.vector_width > 0)
            flags_.insert(flags_.end(), {"--vector-width", std::to_string(options.machine.vector_width)});
    }

    /// Makes the workloads' input files. This also fills the kernel cache of any back end that has one.
    std::vector<Workload> prepare() const {
        run({"generate", card("top_pairs"), "-o", scratch("top.lhe")});
        run({"smear", card("weigh"), scratch("top.lhe"), "--events", "200", "-o", scratch("observed.csv")});
        run({"smear", card("weigh"), scratch("top.lhe"), "--events", "1", "-o", scratch("one.csv")});
        run({"weigh", card("weigh"), scratch("one.csv"), "-o", scratch("one_weight.csv")});
        run({"generate", card("generate"), "--events", "1", "--accuracy", "0.1", "-o", scratch("one.lhe")});
        run({"fit", card("fit"), "--toy-sample", scratch("masses.csv")});
        std::vector<Workload> workloads{
            {"generate", {"generate", card("generate")}, "events", "events.lhe.gz"},
            {"weigh", {"weigh", card("weigh"), scratch("observed.csv")}, "entries", "weights.csv"},
            {"fit", {"fit", card("fit"), scratch("masses.csv")}, "events"}};
        if (has_reconstruction_) std::ranges::copy(reconstruction_workloads(), std::back_inserter(workloads));
        return workloads;
    }

    /// Runs one copy, and returns its JSON with two more fields: `score` is its events per second, and `checksum` is
    /// one of its physics results.
    Json run_copy(const Workload& workload, std::size_t copy) const {
        const std::string name = std::to_string(copy);
        const std::string output = scratch(name + workload.output);
        Words command = workload.command;
        if (!workload.output.empty()) command.insert(command.end(), {"-o", output});
        const Stopwatch clock;
        Json result = run(command, name);
        if (!workload.rate.empty()) {
            check_result(workload, result.at(workload.checksum));
            result.update({{"score", result.at(workload.rate)}, {"checksum", result.at(workload.checksum)}});
            return result;
        }
        result["score"] = result.at(workload.events).get<double>() / clock.seconds();
        if (workload.name == "weigh") {
            result["checksum"] = run({"info", output, "--sum", "ttbar"}, name).at("sums").at("ttbar").at("sum");
        } else {
            result["checksum"] = result.at(workload.name == "fit" ? "nll" : "sigma_pb");
        }
        return result;
    }

  private:
    /// The tolerances allow for single precision, and for the rounding of the simulations on another machine.
    static std::vector<Workload> reconstruction_workloads() {
        const auto bench = [](const char* name) { return Words{"bench", card(name), "--seconds", "4"}; };
        return {{.name = "pulses",
                 .command = bench("pulses"),
                 .events = "waveforms",
                 .rate = "waveforms_per_second",
                 .checksum = "checksum",
                 .expected = 13395935,
                 .tolerance = 1e-4},
                {.name = "tracks",
                 .command = bench("tracks"),
                 .events = "events",
                 .rate = "events_per_second",
                 .checksum = "tracks",
                 .expected = 11923,
                 .tolerance = 0.01}};
    }

    static std::string card(const std::string& name) {
        return installation_folder() / "share/hemera/suite" / (name + ".toml");
    }
    std::string scratch(const std::string& name) const { return folder_.path() / name; }

    Json run(Words command, const std::string& name = "preparing") const {
        const std::string verb = command[0];
        command.insert(command.end(), flags_.begin(), verb == "info" ? flags_.begin() + 1 : flags_.end());
        command.insert(command.begin(), running_program());
        const fs::path output = scratch(name + ".json");
        const fs::path messages = scratch(name + ".log");
        if (!run_program(command, output, messages))
            throw std::runtime_error(fmt::format("the suite's '{}' failed:\n{}", verb, bytes_of(messages)));
        return Json::parse(bytes_of(output));
    }

    Words flags_;
    bool has_reconstruction_;
    ScratchFolder folder_;
};

Json statistics_of(std::vector<double> scores) {
    std::ranges::sort(scores);
    return {{"avg", std::accumulate(scores.begin(), scores.end(), 0.0) / static_cast<double>(scores.size())},
            {"median", (scores[scores.size() / 2] + scores[(scores.size() - 1) / 2]) / 2},
            {"min", scores.front()},
            {"max", scores.back()},
            {"count", scores.size()}};
}

}  // namespace

/// The summary has the form that HEPScore 2 reads. As in its other workloads, a score is the sum of the copies'.
Outcome run_suite(const Options& options, Ranks& ranks, Reporter& reporter) {
    if (ranks.size() > 1)
        throw InputError("the suite starts its own copies. Run it without mpirun, and give --copies.");
    const std::size_t threads = std::max<std::size_t>(options.machine.threads, 1);
    const std::size_t copies =
        options.bench.copies.value_or(std::max<std::size_t>(allowed_cores().size() / threads, 1));
    const std::string& suite_version = options.bench.suite_version;
    const std::string path = options.output.value_or("hemera-bmk_summary.json");
    PendingFile file(path);
    std::optional<Machine> machine(std::in_place,
                                   MachineChoice{options.machine.backend, threads, options.machine.vector_width});
    reporter.note(fmt::format("Suite {}: {} copies, each on {}", suite_version, copies, machine->description()));

    Json summary{{"run_info",
                  {{"copies", copies},
                   {"threads_per_copy", threads},
                   {"backend", machine->backend()},
                   {"vector_width", machine->device().vector_width()},
                   {"precision", options.precision}}},
                 {"report", {{"wl-scores", Json::object()}, {"wl-stats", Json::object()}, {"log", "ok"}}},
                 {"app",
                  {{"version", suite_version},
                   {"description", fmt::format("Hemera {}: event generation, matrix-element weights{}", HEMERA_VERSION,
                                               suite_version == "v1" ? " and a fit" : ", a fit, pulses and tracks")}}}};
    const Json planned = machine->backend();
    // The machine is released, because the copies cannot use a GPU in exclusive mode while this process holds it.
    machine.reset();
    std::string text = fmt::format("{:10}{:>17}  checksum\n", "workload", "events a second");
    const Suite suite(options, threads);
    reporter.progress("preparing", 0);
    const std::vector<Workload> workloads = suite.prepare();
    for (double stage = 0; const Workload& workload : workloads) {
        reporter.progress(workload.name, ++stage / static_cast<double>(workloads.size() + 1));
        std::vector<std::future<Json>> running;
        while (running.size() < copies)
            running.push_back(std::async(std::launch::async, &Suite::run_copy, &suite, workload, running.size()));
        std::vector<double> scores;
        for (std::future<Json>& copy : running) {
            const Json result = copy.get();
            scores.push_back(result.at("score"));
            if (Json& info = summary["run_info"]; result.at("backend") != planned && info["backend"] == planned) {
                reporter.note(fmt::format(
                    "Warning: a copy of the workload {} ran on {} and not on {}. Name a back end to see why.",
                    workload.name, result.at("backend").get<std::string>(), planned.get<std::string>()));
                for (const char* key : {"backend", "vector_width"}) info[key] = result.at(key);
            }
            summary["run_info"]["events_per_copy"][workload.name] = result.at(workload.events);
            summary["report"]["checksums"][workload.name] = result.at("checksum");
        }
        const double score = std::accumulate(scores.begin(), scores.end(), 0.0);
        summary["report"]["wl-scores"][workload.name] = score;
        summary["report"]["wl-stats"][workload.name] = statistics_of(scores);
        text += fmt::format("{:10}{:17.5g}  {:.6e}\n", workload.name, score,
                            summary["report"]["checksums"][workload.name].get<double>());
    }
    file.write(summary.dump() + "\n");
    file.commit();
    return outcome_of(summary, fmt::format("{}The summary is in {}\n", text, path));
}

}  // namespace hemera::commands
