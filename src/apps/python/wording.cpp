#include "apps/python/wording.hpp"

#include <array>
#include <string_view>

namespace hemera::python {

namespace {

struct Phrase {
    std::string_view of_command;
    std::string_view of_python;
};

/// What Python has no keyword for is named as a whole command. tests/apps/python/test_wording.py finds any message of
/// the engine that needs a row here, and any row that is no longer needed.
constexpr auto phrases = std::to_array<Phrase>({
    // Any job
    {"Update it, or give --restart.", "Update it, or give restart=True."},
    {"or give --restart to discard it", "or give restart=True to discard it"},
    {"Give --restart to discard it, or another --journal.", "Give restart=True to discard it, or another output."},
    {"or name another with --journal.", "or name another output."},
    {"Name one with --journal.", "It keeps one beside an output that you name."},
    {"Give --vector-width 2, which", "Use the command, as in `hemera generate --vector-width 2`, which"},
    {"'hemera info' lists them all.", "hemera.read gives them all."},
    // generate
    {"again with --save-grid.", "again with `hemera generate --save-grid`."},
    {"a new grid with --save-grid.", "a new grid with `hemera generate --save-grid`."},
    {"Make one with --save-grid.", "Make one with `hemera generate --save-grid`."},
    {"Keep it with --save-grid.", "Keep it with `hemera generate --save-grid`."},
    {"Keep the result with --save-grid.", "Keep the result with `hemera generate --save-grid`."},
    {"give another --seed.", "give another seed=N."},
    {"Give --events 0 and no grid file,", "Give events=0,"},
    {"The command line overrides gridpack = True. To make a gridpack, add --gridpack gridpack.tar.gz.",
     "Python does not follow gridpack = True. To make a gridpack, run `hemera generate --gridpack FILE`."},
    {"as in --set 'integration.bias=(mass(l1 + l2) / 100)^2'.",
     R"(as in integration={"bias": "(mass(l1 + l2) / 100)^2"}.)"},
    {"as in --set 'cuts.formulas=pt(j1) > 100' or --set collider.scale=HT/4.",
     R"(as in cuts={"formulas": "pt(j1) > 100"} or collider={"scale": "HT/4"}.)"},
    {"with --set collider.scale=...", R"(with collider={"scale": ...}.)"},
    {"with --set collider.pdf=NAME.", R"(with collider={"pdf": NAME}.)"},
    // smear and weigh
    {"or add --set tau_polarisation=false.", "or add tau_polarisation=False."},
    {"Name their file after the card, or give --explain.", "Give the argument events."},
    {"through `hemera smear` first.", "through hemera.smear first."},
    // fit
    {"Name their file after the card, or ask for --toys.", "Give the argument data, or ask for toys=N."},
    {"-o takes the fits of toys. Add --toys N; or, for the result, use --json.",
     "output takes the fits of toys. Add toys=N, or leave it out."},
    {"--sweights needs events. Name their file after the card.", "sweights needs events. Give the argument data."},
    {"--workspace needs data. Name their file after the card.", "workspace needs data. Give the argument data."},
    {"curve with --profile NAME.", "curve with profile=NAME."},
    {"given data or --events, to make toys", "given data or events=N, to make toys"},
    {"Fit one with --toy-sample to see why.", "Write one with `hemera fit --toy-sample`, and fit it to see why."},
    {"that `hemera calibrate` wrote.", "that hemera.calibrate wrote."},
    {"Make it with `hemera calibrate`.", "Make it with hemera.calibrate."},
    // pulses and tracks
    {"Give a smaller --batch-size", "Use `hemera pulses --batch-size` with a smaller size"},
    {"by --set conditions=FOLDER.", "by conditions=FOLDER."},
    // report
    {"give --by at most ", "give the argument by a formula at most "},
    {"as in --by NAME=FORMULA.", R"(as in by=["NAME=FORMULA"].)"},
    {"Save the output of --json unchanged.", "Give a result as its function returned it."},
    {"Give their --json, or their output.", "Give their results, or their output."},
    {"For any other run, give its --json.", "For any other run, give its result."},
    {"do not compare. Give --weight.", "do not compare. Use `hemera roc --weight`."},
    {"Check its files and --select.", "Check its files."},
});

/// The one flag that the engine gives as the place of an error, and so without any words before it.
constexpr Phrase place{"--by ", "the argument by, in "};

}  // namespace

std::string in_python_terms(std::string message) {
    if (message.starts_with(place.of_command)) message.replace(0, place.of_command.size(), place.of_python);
    for (const auto& [of_command, of_python] : phrases) {
        if (const std::size_t start = message.rfind(of_command); start != std::string::npos)
            message.replace(start, of_command.size(), of_python);
    }
    return message;
}

}  // namespace hemera::python
