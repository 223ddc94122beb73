#include "apps/cli/arguments.hpp"

#include <array>
#include <string>

#include <CLI/CLI.hpp>

#include "apps/cli/analysis_arguments.hpp"
#include "apps/cli/common_options.hpp"
#include "apps/commands/diagrams_command.hpp"
#include "core/support/error.hpp"

namespace hemera::cli {

namespace {

using commands::Options;

void declare_generate(CLI::App& command, Options& options) {
    add_process_options(command, options);
    add_statistics_flag(command, options);
    add_card_flag(command, options, {"--events", "events", CardFlag::Type::number, "N"},
                  "Number of unweighted events to write; 0 only computes the cross section (default 10000)");
    add_card_flag(command, options, {"--accuracy", "accuracy", CardFlag::Type::number, "REL"},
                  "Relative error of the cross section to reach (default 0.005, or 0.002 without events)");
    add_file(command, "-o,--output", options.output,
             "Event file to write: LHE, HepMC3 if it ends in .hepmc3 or .hepmc, or LHEH5 if in .hdf5 or .h5. Add .gz "
             "to compress LHE or HepMC3 (default events.lhe.gz)");
    add_file(command, "--histograms", options.histograms,
             "File to write the card's histograms to. It ends in .root, .yoda or .json");
    add_file(command, "--save-grid", options.save_grid, "Save the adapted integration grid, for use with --grid");
    add_file(command, "--grid", options.grid, "Generate events from a saved grid, without integrating again");
    add_file(command, "--gridpack", options.gridpack,
             "Make a gridpack, whose scripts write events on other machines. It is a folder, or an archive if the name "
             "ends in .tar.gz or .tar.xz. Events are then written only with -o");
    command
        .add_option("--hypothesis", options.hypothesis,
                    "Generate the process of this hypothesis, with its cuts. The card must be one for 'hemera weigh'")
        ->type_name("NAME");
    add_madgraph_cards(command, options);
    add_journal_options(command, options);
}

void declare_reweight(CLI::App& command, Options& options) {
    add_process_options(command, options);
    command.add_option("events", options.events, "An LHE file from any generator")->type_name("EVENTS")->required();
    add_file(command, "-o,--output", options.output, "LHE file to write (default reweighted.lhe.gz)");
    add_madgraph_cards(command, options);
}

void declare_histogram(CLI::App& command, Options& options) {
    add_machine_options(command, options);
    command.add_option("card", options.card_or_process, "A TOML card with tables [histograms.NAME]")
        ->type_name("CARD")
        ->required();
    command.add_option("events", options.events, "An LHE file from any generator")->type_name("EVENTS")->required();
    add_file(command, "-o,--output,--histograms", options.histograms,
             "File to write the histograms to. It ends in .root, .yoda or .json");
    add_set_option(command, options);
    add_card_flag(command, options, {"--seed", "seed", CardFlag::Type::number, "N"},
                  "Has no effect: no random numbers are drawn");
    add_precision(command, "--precision", options.precision, "Has no effect: the formulas always use double precision");
}

void declare_decay(CLI::App& command, Options& options) {
    command.add_option("card", options.card_or_process, "A MadSpin card, or a TOML card with a table [decays]")
        ->type_name("CARD")
        ->required();
    command.add_option("events", options.events, "An LHE file from any generator")->type_name("EVENTS")->required();
    add_physics_options(command, options);
    add_file(command, "-o,--output", options.output, "LHE file to write (default decayed.lhe.gz)");
    add_statistics_flag(command, options);
    add_journal_options(command, options);
}

void declare_export(CLI::App& command, Options& options) {
    add_process_options(command, options);
    command.add_option("--language", options.language, "Language of the source code: c, cuda or opencl (default c)")
        ->check(CLI::IsMember({"c", "cuda", "opencl"}).description(""))
        ->type_name("NAME");
    command.add_option("--name", options.name, "Name of the files, and prefix of their functions (default amplitude)")
        ->type_name("NAME");
    command.add_option("-o,--output", options.output, "Folder to write to (default: the value of --name)")
        ->type_name("FOLDER");
}

void declare_diagrams(CLI::App& command, Options& options) {
    add_process_options(command, options);
    add_file(command, "-o,--output", options.output, "File to write: PDF, SVG or PNG (default diagrams.pdf)");
}

void declare_tracks(CLI::App& command, Options& options) {
    Options::Tracks& tracks = options.tracks;
    add_machine_options(command, options);
    command.add_option("card", options.card_or_process, "A TOML card that describes the pixel detector")
        ->type_name("CARD")
        ->required();
    command.add_option("events", tracks.events, "Raw files, tables of pixels or of hits, or folders of them")
        ->type_name("EVENTS")
        ->required();
    add_file(command, "-o,--output", options.output,
             "Table of tracks to write: CSV, or ROOT if it ends in .root (default tracks.csv)");
    add_file(command, "--vertices", tracks.vertices, "Also write a table of the vertices");
    add_file(command, "--hits", tracks.hits, "Also write a table of the hits");
    add_file(command, "--doublets", tracks.doublets, "Also write a table of the pairs of hits that pass the cuts");
    add_file(command, "--counts", tracks.counts, "Also write a table of each event's status and counts");
    command.add_flag("--truth", tracks.is_scored,
                     "Score the tracks against the truth that lies beside each event's hits");
    add_set_option(command, options);
    add_precision(command, "--precision", options.precision,
                  "Precision of the track fit; 'mixed' is the same as 'float' (default double)");
    add_card_flag(command, options, {"--seed", "seed", CardFlag::Type::number, "N"},
                  "Has no effect: the tracking draws no random numbers");
    add_count(command, "--batch-size", tracks.batch_size, 1 << 16,
              "Number of events that share their kernel launches (default: 1 on a CPU, and enough for 30 ms on a GPU)");
    add_count(command, "--event-memory", tracks.event_megabytes, 1 << 14,
              "Refuse an event that needs more than N megabytes (default 2048)");
    add_statistics_flag(command, options);
    add_journal_options(command, options);
}

void declare_simulate(CLI::App& command, Options& options) {
    add_machine_options(command, options);
    command.add_option("card", options.card_or_process, "A TOML card that describes the pixel detector")
        ->type_name("CARD")
        ->required();
    add_count(command, "--events", options.simulated_events, 1'000'000, "Number of events to write (default 10)");
    command
        .add_option("-o,--output", options.output, "Folder to write to, which must be new or empty (default events)")
        ->type_name("FOLDER");
    add_card_flag(command, options, {"--seed", "seed", CardFlag::Type::number, "N"},
                  "Seed of the random numbers (default 1)");
    add_set_option(command, options);
    add_precision(command, "--precision", options.precision,
                  "Has no effect: the simulation always uses double precision");
}

void declare_pulses(CLI::App& command, Options& options) {
    add_machine_options(command, options);
    command.add_option("card", options.card_or_process, "A TOML card with the samples, the pulse and the noise")
        ->type_name("CARD")
        ->required();
    command
        .add_option("waveforms", options.events,
                    "One waveform a row, as CSV with the columns s0, s1, ..., as .npy or as ROOT")
        ->type_name("WAVEFORMS");
    add_file(command, "-o,--output", options.output,
             "Table of amplitudes to write: CSV, or ROOT if it ends in .root (default amplitudes.csv)");
    CLI::Option* const estimate = command.add_flag(
        "--estimate", options.pulses.estimates,
        "Write a card instead (default estimated.toml), with the template of WAVEFORMS, which must be isolated pulses");
    add_file(command, "--empty", options.pulses.empty,
             "Waveforms without pulses, from which --estimate takes the pedestals and the noise")
        ->needs(estimate);
    add_count(command, "--batch-size", options.bench.batch_size, 1 << 17,
              "Number of waveforms in each work item (default 4096)");
    add_card_flag(command, options, {"--seed", "seed", CardFlag::Type::number, "N"},
                  "Has no effect: the fit uses no random numbers");
    add_set_option(command, options);
    add_precision(command, "--precision", options.precision,
                  "Floating-point precision of the fit; 'mixed' is the same as 'double' (default double)");
    add_statistics_flag(command, options);
    add_journal_options(command, options);
}

/// Declares the second positional argument of bench and compare.
void add_data_to_reconstruct(CLI::App& command, Options& options) {
    const auto take = [&options](const std::vector<std::string>& paths) {
        options.events = paths.front();
        options.tracks.events = paths;
    };
    command
        .add_option_function<std::vector<std::string>>(
            "data", take,
            "The waveforms or events, with a card for 'hemera pulses' or 'hemera tracks' (default: simulated ones)")
        ->type_name("DATA");
}

void declare_report(CLI::App& command, Options& options) {
    add_machine_options(command, options);
    command
        .add_option(
            "files", options.reported,
            "Events (LHE), weights (CSV or ROOT), or the saved --json of generate, derive, weigh, fit or tracks")
        ->type_name("FILES")
        ->required();
    add_repeatable(command, "--by", options.roc.discriminants,
                   "A discriminant for the ROC curve of the first file of weights against the others")
        ->type_name("[NAME=]FORMULA");
    add_file(command, "-o,--output", options.output, "HTML file to write (default report.html)");
}

void declare_me(CLI::App& command, Options& options) {
    add_process_options(command, options);
    add_file(command, "--momenta", options.momenta,
             "The phase-space points: an LHE file, or JSON with points[].momenta as lists of [E, px, py, pz]")
        ->required();
}

void declare_bench(CLI::App& command, Options& options) {
    Options::Bench& bench = options.bench;
    add_process_options(command, options);
    add_statistics_flag(command, options);
    command.get_option("process")->required(false);
    add_data_to_reconstruct(command, options);
    command.add_option("--seconds", bench.seconds, "How long to measure each throughput (default 2)")
        ->check(CLI::Range(0.01, 86400.0).description(""))
        ->type_name("S");
    add_count(command, "--batch-size", bench.batch_size, 1 << 20,
              "Number of points or events in each kernel launch (default: 512 points or 1 event on a CPU, and enough "
              "for 30 ms on a GPU)");
    command.add_flag("--amplitude-only", bench.is_amplitude_only,
                     "Time only the matrix element, without phase space, PDFs and unweighting");
    command
        .add_option("--cuda-arch", bench.cuda_architectures,
                    "Also compile for these CUDA architectures, as in sm_80,sm_90, and report the use of registers. "
                    "This needs no GPU")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("LIST");
    CLI::Option* const suite =
        command.add_flag("--suite", bench.is_suite, "Run a fixed workload, for comparing machines");
    for (const char* fixed : {"process", "--model", "--param-card", "--widths", "--seed", "--set", "--seconds",
                              "--batch-size", "--amplitude-only", "--cuda-arch", "--statistics"})
        suite->excludes(fixed);
    command
        .add_option("--suite-version", bench.suite_version,
                    "The suite to run: v1, or v2, which adds pulses and tracks (default v1)")
        ->check(CLI::IsMember({"v1", "v2"}).description(""))
        ->type_name("NAME")
        ->needs(suite);
    add_count(command, "--copies", bench.copies, 4096,
              "Number of copies of the suite to run at once. Each has --threads threads, or one (default: enough to "
              "fill the cores)")
        ->needs(suite);
    add_file(command, "-o,--output", options.output,
             "File for the suite's summary, which HEPScore reads (default hemera-bmk_summary.json)")
        ->needs(suite);
}

void declare_check(CLI::App& command, Options& options) {
    add_process_options(command, options);
    add_count(command, "--points", options.points, 100'000, "Number of random points for each amplitude (default 64)");
}

void declare_info(CLI::App& command, Options& options) {
    add_machine_options(command, options);
    add_event_files(command, options, "file", "The event file, whose format is recognised by its content")
        ->type_name("FILE")
        ->required();
    command.add_option("--tree", options.info.tree, "The TTree or RNTuple to read, if a ROOT file has several")
        ->type_name("NAME");
    add_repeatable(command, "--sum", options.info.sums, "Also count and add up the values of this field")
        ->type_name("NAME");
}

void declare_compare(CLI::App& command, Options& options) {
    add_process_options(command, options);
    add_data_to_reconstruct(command, options);
    add_backend(command, "--reference-backend", options.reference_backend,
                "The back end with which --backend is compared (default cpu)");
    add_precision(command, "--reference-precision", options.reference_precision,
                  "The precision with which --precision is compared (default double)");
    add_count(command, "--points", options.compared_points, 100'000'000,
              "Number of points, waveforms or events to compare (default 100000; for a tracker, all events of the "
              "files, or 10 simulated ones)");
    add_file(command, "-o,--output", options.output, "Write both results at every point to this CSV file");
}

struct Subcommand {
    const char* name;
    const char* summary;
    const char* example;
    void (*declare_options)(CLI::App& command, Options& options);
    commands::Command run;
};

/// The help lists the commands in this order. To add one, write its two functions and give it a row here.
constexpr auto subcommands = std::to_array<Subcommand>({
    {"generate", "Compute a cross section or width, and write unweighted events",
     "hemera generate \"p p > t t~ j\" --events 10000 -o ttj.lhe.gz", declare_generate, commands::run_generate},
    {"reweight", "Add weights for other scales, PDFs or parameters to an LHE file",
     "hemera reweight \"p p > t t~\" events.lhe.gz --set 'weights.scales=[0.5,1,2]'", declare_reweight,
     commands::run_reweight},
    {"histogram", "Fill a card's histograms from an LHE file",
     "hemera histogram plots.toml events.lhe.gz -o plots.root", declare_histogram, commands::run_histogram},
    {"decay", "Decay the particles in an LHE file, with spin correlations and widths",
     "hemera decay madspin_card.dat events.lhe.gz -o decayed.lhe.gz", declare_decay, commands::run_decay},
    {"export", "Write the amplitudes as standalone C, CUDA or OpenCL", "hemera export \"g g > t t~ g\" -o ttg",
     declare_export, commands::run_export},
    {"diagrams", "Draw all Feynman diagrams of a process", "hemera diagrams \"p p > t t~ j\" -o ttj.pdf",
     declare_diagrams, commands::run_diagrams},
    {"weigh", "Weigh observed events by the matrix element method",
     "hemera weigh ttbar.toml events.root -o weights.csv", declare_weigh, commands::run_weigh},
    {"smear", "Pass generated events through the detector that a card describes",
     "hemera smear ttbar.toml events.lhe.gz -o smeared.csv", declare_smear, commands::run_smear},
    {"derive", "Derive transfer functions, efficiencies and tag rates from simulation",
     "hemera derive objects.toml simulation.root -o derived.toml --plot fits.svg", declare_derive,
     commands::run_derive},
    {"roc", "Measure how well discriminants separate signal from background",
     "hemera roc --signal h.csv --background z.csv --by ratio --by visible_mass --plot roc.svg", declare_roc,
     commands::run_roc},
    {"fit", "Fit parameters by unbinned maximum likelihood", "hemera fit peak.toml masses.csv --minos --plot fit.svg",
     declare_fit, commands::run_fit},
    {"calibrate", "Measure a fit's offsets, slopes and pull widths with simulated samples",
     "hemera calibrate fit.toml --events 3000 -o calibration.toml --plot calibration.svg", declare_calibrate,
     commands::run_calibrate},
    {"tracks", "Reconstruct tracks and vertices in a pixel detector",
     "hemera tracks detector.toml events/ -o tracks.csv", declare_tracks, commands::run_tracks},
    {"simulate", "Simulate collisions in a pixel detector, and write their hits and truth",
     "hemera simulate detector.toml --events 100 -o events", declare_simulate, commands::run_simulate},
    {"pulses", "Fit the amplitudes of overlapping pulses to sampled waveforms",
     "hemera pulses ecal.toml waveforms.npy -o amplitudes.csv", declare_pulses, commands::run_pulses},
    {"report", "Make an HTML page with the plots and tables of a run", "hemera report events.lhe.gz -o report.html",
     declare_report, commands::run_report},
    {"me", "Print the squared matrix element |M|^2, summed and averaged, at given momenta",
     "hemera me \"g g > t t~\" --momenta points.json", declare_me, commands::run_me},
    {"bench", "Measure the speed of a process, or run the fixed benchmark suite",
     "hemera bench \"g g > t t~ g g\" --threads 1", declare_bench, commands::run_bench},
    {"check", "Test gauge and Lorentz invariance at random points", "hemera check \"u u~ > w+ w- a\"", declare_check,
     commands::run_check},
    {"info", "Describe an event file: CSV, LHE, HepMC3, LHCO, .npy or ROOT", "hemera info events.root --sum Muon_pt",
     declare_info, commands::run_info},
    {"devices", "List the available hardware, and say why any of it cannot be used", "hemera devices",
     add_machine_options, commands::run_devices},
    {"compare", "Compare two back ends or precisions on the same points",
     "hemera compare \"p p > t t~ j\" --backend cuda --precision float", declare_compare, commands::run_compare},
});

}  // namespace

Request parse_arguments(int argc, char** argv) {
    Request request;
    CLI::App app("Hemera: amplitudes, cross sections, events, their weights and fits for collider physics.", "hemera");
    app.set_version_flag("--version", "Hemera " HEMERA_VERSION);
    app.require_subcommand(0, 1);
    app.footer(
        "Energies are in GeV, and cross sections in pb.\n"
        "The exit status is 0 for success, 2 for bad input, and 1 for any other failure.\n"
        "Run 'hemera COMMAND --help' for the options of a command.");
    for (const Subcommand& subcommand : subcommands) {
        CLI::App& command = *app.add_subcommand(subcommand.name, subcommand.summary);
        command.footer(std::string("Example: ") + subcommand.example);
        command.callback([&request, run = subcommand.run] { request.command = run; });
        subcommand.declare_options(command, request.options);
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return {.status = app.exit(error) == 0 ? 0 : bad_input_status};
    }
    if (request.command != nullptr) return request;
    fmt::print(stderr, "{}", app.help());
    return {.status = bad_input_status};
}

}  // namespace hemera::cli
