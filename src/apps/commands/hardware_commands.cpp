// The commands about hardware: `devices` lists it, and `compare` checks one back end or precision against another.

#include <fmt/ranges.h>

#include "apps/commands/context.hpp"
#include "apps/commands/pulse_commands.hpp"
#include "apps/commands/tracking_checks.hpp"
#include "core/support/system.hpp"
#include "jobs/generate/comparison.hpp"

namespace hemera::commands {

namespace {

/// Replaces infinity, which JSON cannot hold, by the greatest double.
double finite(double number) {
    return std::min(number, std::numeric_limits<double>::max());
}

Json differences_json(const Differences& differences) {
    return {{"median", finite(differences.median)},
            {"percentile_99", finite(differences.percentile_99)},
            {"greatest", finite(differences.greatest)},
            {"by_decade", differences.by_decade}};
}

std::string differences_table(const Comparison& result) {
    std::string text = fmt::format("{:21} {:>10} {:>10}\n", "Relative difference", "|M|^2", "weight");
    for (std::size_t i = 0; i < result.me2.by_decade.size(); ++i) {
        if (result.me2.by_decade[i] + result.weight.by_decade[i] == 0) continue;
        const int upper = Differences::lowest_decade + static_cast<int>(i);
        const std::string range = i == 0      ? fmt::format("below 1e{}", upper)
                                  : upper > 0 ? "1 or more"
                                              : fmt::format("1e{} to 1e{}", upper - 1, upper);
        text += fmt::format("  {:19} {:10} {:10}\n", range, result.me2.by_decade[i], result.weight.by_decade[i]);
    }
    for (const auto& [name, field] : {std::pair("median", &Differences::median),
                                      {"99th percentile", &Differences::percentile_99},
                                      {"greatest", &Differences::greatest}}) {
        text += fmt::format("  {:19} {:10.1e} {:10.1e}\n", name, result.me2.*field, result.weight.*field);
    }
    return text;
}

}  // namespace

Outcome run_devices(const Options& options, Ranks& ranks, Reporter& reporter) {
    Machine machine(options.machine, &ranks, &reporter);
    if (!ranks.is_leader()) return {};
    const std::string cpu = fmt::format("{}, {} core(s)", machine.host().description(), allowed_cores().size());
    Json devices = Json::array({Json{{"backend", "cpu"}, {"name", cpu}, {"usable", true}}});
    std::string text = fmt::format("{:7} {}\n", "cpu", cpu);
    for (gpu::Finding& finding : find_accelerators()) {
        if (finding.obstacle.empty()) finding.obstacle = machine.obstacle_of(finding);
        Json& entry = devices.emplace_back(
            Json{{"backend", finding.backend}, {"name", finding.name}, {"usable", finding.obstacle.empty()}});
        if (finding.obstacle.empty()) {
            entry["memory_bytes"] = finding.memory_bytes;
            text += fmt::format("{:7} {}, {:.1f} GB\n", finding.backend, finding.name,
                                static_cast<double>(finding.memory_bytes) / 1e9);
        } else {
            entry["reason"] = finding.obstacle;
            text += fmt::format("{:7} {}: {}.\n", finding.backend,
                                finding.name.empty() ? "none" : finding.name + " cannot be used", finding.obstacle);
        }
    }
    const std::string mpi = mpi_load_error();
    text += fmt::format("{:7} {}\nA run would use: {}\n", "mpi",
                        mpi.empty() ? fmt::format("available; {} rank(s) in this job", ranks.size()) : "none: " + mpi,
                        machine.description());
    Json parts = Json::object();
    text += "Optional parts:";
    for (const auto& [name, file] : {std::pair("minuit", "lib/libhemera_minuit.so"),
                                     std::pair("cairo", "lib/libhemera_cairo.so"),
                                     {"root", "lib/libhemera_root.so"},
                                     {"hdf5", "lib/libhemera_hdf5.so"},
                                     {"mpi", "lib/libhemera_mpi.so"},
                                     {"report", "share/hemera/report/plotly.min.js"}}) {
        const bool is_there = std::filesystem::exists(installation_folder() / file);
        text += fmt::format("{} {} {}", parts.empty() ? "" : ",", name, is_there ? "yes" : "no");
        parts[name] = is_there;
    }
    text += '\n';
    Json json{{"devices", devices},           {"parts", parts},
              {"backend", machine.backend()}, {"threads", machine.dispatcher().threads()},
              {"ranks", ranks.size()},        {"mpi", {{"usable", mpi.empty()}}}};
    if (!mpi.empty()) json["mpi"]["reason"] = mpi;
    return outcome_of(json, text);
}

Outcome run_compare(const Options& options, Ranks& ranks, Reporter& reporter) {
    // Rank 0 compares alone, so the other ranks have nothing to wait for.
    if (!ranks.is_leader()) return {};
    Ranks alone;
    // The device's self-check is turned off, since this command must show its differences however large they are.
    Options unchecked = options;
    unchecked.machine.is_checked = false;
    if (pulses::is_pulse_card(options.card_or_process)) return compare_pulses(unchecked, reporter);
    if (is_tracker_card(options.card_or_process)) return compare_tracks(unchecked, reporter);
    refuse_input_of_process(options);
    CardContext context(unchecked, alone, reporter);
    Machine reference({.backend = options.reference_backend, .threads = options.machine.threads, .is_checked = false});
    const Precision reference_precision = parse_precision(options.reference_precision);
    const Setup setup(context.card, pdf_folders(), context.machine.host(), reporter);
    const Comparison result =
        compare(setup, {reference.dispatcher(), reference.host(), reference_precision},
                {context.machine.dispatcher(), context.machine.host(), context.precision},
                options.compared_points.value_or(usual_compared_points), options.output, reporter);
    return context.outcome(
        {{"reference", {{"backend", reference.backend()}, {"precision", name_of(reference_precision)}}},
         {"points", result.points},
         {"passing", result.passing},
         {"me2", differences_json(result.me2)},
         {"weight", differences_json(result.weight)},
         {"integral", finite(result.integral)},
         {"cut_flips", result.cut_flips},
         {"accepted", result.accepted},
         {"unweighting_flips", result.unweighting_flips},
         {"redone", result.redone}},
        fmt::format(
            "{} in {} against {} in {}: {} points, of which {} pass the cuts\n{}The sums of the weights differ by "
            "{:.1e}.\n"
            "Flipped decisions: {} of the cuts, {} of the unweighting ({} events). Redone in double precision: {}.\n",
            context.machine.device().description(), name_of(context.precision), reference.device().description(),
            name_of(reference_precision), result.points, result.passing, differences_table(result), result.integral,
            result.cut_flips, result.unweighting_flips, result.accepted, result.redone));
}

}  // namespace hemera::commands
