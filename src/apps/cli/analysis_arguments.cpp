#include "apps/cli/analysis_arguments.hpp"

#include "apps/cli/common_options.hpp"

namespace hemera::cli {

using commands::Options;

namespace {

/// Declares the two positional arguments of weigh and smear, and the physics options. Returns the second argument.
CLI::Option* add_card_and_events(CLI::App& command, Options& options, const std::string& help_for_events) {
    add_physics_options(command, options);
    command.add_option("card", options.card_or_process, "A TOML card with the detector's objects and the hypotheses")
        ->type_name("CARD")
        ->required();
    return add_event_files(command, options, "file", help_for_events)->type_name("EVENTS");
}

}  // namespace

void declare_weigh(CLI::App& command, Options& options) {
    add_card_and_events(command, options, "The observed events, as ROOT, CSV, LHCO, LHE or HepMC3");
    add_statistics_flag(command, options);
    add_card_flag(command, options, {"--accuracy", "accuracy", CardFlag::Type::number, "REL"},
                  "Relative error of each weight to reach (default 0.01)");
    add_file(command, "-o,--output", options.output,
             "Table of weights to write: CSV, or ROOT if it ends in .root (default weights.csv)");
    command.add_flag("--explain", options.explain, "Print the integration variables. EVENTS may then be left out");
    add_journal_options(command, options);
}

void declare_smear(CLI::App& command, Options& options) {
    add_card_and_events(command, options, "The generated events, as LHE or HepMC3")->required();
    add_file(command, "-o,--output", options.output,
             "Table of events to write: CSV, or ROOT if it ends in .root (default smeared.csv)");
    command
        .add_option("--hypothesis", options.hypothesis,
                    "Use the objects of this hypothesis. Every event then gets exactly the hypothesis's fakes, and is "
                    "weighted by their rate")
        ->type_name("NAME");
    add_count(command, "--events", options.smeared_events, 1'000'000'000,
              "Stop after N selected events, reading the file as many times as that takes");
}

void declare_derive(CLI::App& command, Options& options) {
    add_card_and_events(command, options, "The simulated events, with their partons")->required();
    add_file(command, "-o,--output", options.output, "The completed card to write (default derived.toml)");
    add_file(command, "--plot", options.plot, "Draw the held-out events and the fits, as .svg, .png or .pdf");
}

void declare_roc(CLI::App& command, Options& options) {
    Options::Roc& roc = options.roc;
    add_machine_options(command, options);
    command.add_option("--signal", roc.signal, "Tables of signal events, such as those from 'hemera weigh'")
        ->type_name("FILES")
        ->required();
    command.add_option("--background", roc.background, "Tables of background events")->type_name("FILES")->required();
    add_repeatable(command, "--by", roc.discriminants,
                   "A discriminant: a field, or a formula of fields, that is greater for signal")
        ->type_name("[NAME=]FORMULA")
        ->required();
    add_repeatable(command, "--select", roc.selection, "Use only the events whose fields meet this condition")
        ->type_name("FORMULA");
    command
        .add_option("--weight", roc.weight,
                    "Weight of each event (default: its cross section if it comes from 'hemera smear', otherwise 1)")
        ->type_name("FORMULA");
    add_file(command, "--plot", options.plot, "Draw the ROC curves and the distributions, as .svg, .png or .pdf");
    command
        .add_option("--templates", roc.templates,
                    "Write the first discriminant's histograms to PREFIXsignal.csv and PREFIXbackground.csv")
        ->type_name("PREFIX");
    add_count(command, "--bins", roc.bins, 10'000, "Number of bins in each histogram (default 10)");
}

void declare_fit(CLI::App& command, Options& options) {
    using enum CardFlag::Type;
    add_machine_options(command, options);
    command.add_option("card", options.card_or_process, "A TOML card with the parameters and the densities")
        ->type_name("CARD")
        ->required();
    add_event_files(command, options, "data", "The events or the histogram to fit, as CSV, .npy or ROOT")
        ->type_name("DATA");
    add_card_flag(command, options, {"--histogram", "histogram", text, "NAME"},
                  "Fit the histogram of this name in a ROOT file");
    command.add_flag_callback(
        "--binned", [&options] { options.overrides.push_back({"binned", "true", "--binned"}); },
        "Fill the events into the observables' bins, and fit those");
    add_card_flag(command, options, {"--restarts", "restarts", number, "N"},
                  "Also fit from N other starts, take the best minimum, and report the others");
    command.add_flag_callback(
        "--minos", [&options] { options.overrides.push_back({"minos", "true", "--minos"}); },
        "Also compute asymmetric errors with MINOS");
    add_card_flag(command, options, {"--minos-of", "minos", text, "NAMES"},
                  "Compute MINOS errors of these parameters only, as in mean,sigma");
    add_card_flag(command, options, {"--profile", "profile", text, "NAMES"},
                  "Compute the profile likelihood of these parameters, each with a range if wanted, as in "
                  "mean=90:92,sigma");
    add_card_flag(command, options, {"--contours", "contours", text, "PAIRS"},
                  "Compute the likelihood contours of these pairs of parameters, as in mean:sigma");
    command.add_flag_callback(
        "--goodness", [&options] { options.overrides.push_back({"goodness", "true", "--goodness"}); },
        "Test the goodness of an unbinned fit. A binned fit is always tested");
    add_file(command, "--sweights", options.sweights, "Write the sWeights of each entry, as CSV or ROOT");
    add_file(command, "--workspace", options.workspace, "Write a fit of templates as a pyhf workspace, in JSON");
    add_file(command, "--plot", options.plot,
             "Draw the data, the model, the pulls, the profiles and the contours, as .svg, .png or .pdf");
    add_card_flag(command, options, {"--toys", "toys", number, "N"},
                  "Generate and fit N toy samples, at the fitted values or, without data, at the card's");
    add_card_flag(command, options, {"--events", "events", number, "N"},
                  "Number of events in each toy, unless the fit is extended (default: as many as in the data)");
    add_file(command, "-o,--output", options.output,
             "Write a table with a row for the fit of each toy, as CSV or ROOT");
    add_file(command, "--toy-sample", options.toy_events, "Write the events of one toy, as CSV or ROOT");
    add_card_flag(command, options, {"--seed", "seed", number, "N"}, "Seed of the toys' random numbers (default 1)");
    add_set_option(command, options);
    add_precision(command, "--precision", options.precision, "Has no effect: a fit always uses double precision");
}

void declare_calibrate(CLI::App& command, Options& options) {
    using enum CardFlag::Type;
    add_machine_options(command, options);
    command
        .add_option("card", options.card_or_process, "The card of a fit, with a table [calibrate] of simulated samples")
        ->type_name("CARD")
        ->required();
    add_card_flag(command, options, {"--events", "calibrate.events", number, "N"},
                  "Number of events in each pseudo-experiment, which should be that of the data");
    add_card_flag(command, options, {"--experiments", "calibrate.experiments", number, "N"},
                  "Number of pseudo-experiments from each sample (default 1000)");
    add_file(command, "-o,--output", options.output, "Calibration to write (default calibration.toml)");
    add_file(command, "--plot", options.plot,
             "Draw fitted against true values, the residuals and the pulls, as .svg, .png or .pdf");
    add_card_flag(command, options, {"--seed", "seed", number, "N"}, "Seed of the random numbers (default 1)");
    add_set_option(command, options);
    add_precision(command, "--precision", options.precision, "Has no effect: a fit always uses double precision");
}

}  // namespace hemera::cli
