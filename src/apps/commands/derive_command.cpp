// The command `derive`, which completes a detector's card from simulated events.

#include "apps/commands/context.hpp"
#include "apps/report/stored_results.hpp"
#include "jobs/mem/derive.hpp"
#include "jobs/mem/derived_text.hpp"

namespace hemera::commands {

Outcome run_derive(const Options& options, Ranks& ranks, Reporter& reporter) {
    if (!ranks.is_leader()) return {};
    const WeighCard card(options.card_or_process, options.overrides);
    const std::string output = options.output.value_or("derived.toml");
    const DeriveResult result =
        derive(card, {joined_events_of(options, reporter).value(), output, options.plot}, reporter);
    Json json{{"entries", result.entries},   {"fitted", result.fitted}, {"held_out", result.held_out},
              {"unusable", result.unusable}, {"output", output},        {"boost", result.derived.has_fitted_boost},
              {"objects", Json::object()},   {"fits", Json::array()}};
    std::string text = fmt::format("Of {} entries, {} are fitted and {} are held out for the tests.{}\n",
                                   result.entries, result.fitted, result.held_out,
                                   result.derived.has_fitted_boost ? " The partons' boosts are fitted too." : "");
    for (const derivation::Derivation::Table& table : result.derived.tables) {
        if (table.name == "met") continue;
        json["objects"][table.name] = {{"selected", table.objects}, {"matched", table.matched}};
        text += fmt::format("{}: {} of {} objects are matched to partons\n", table.name, table.matched, table.objects);
    }
    for (const derivation::Check& check : result.derived.checks()) {
        json["fits"].push_back({{"name", check.name},
                                {"form", check.form},
                                {"entries", check.entries},
                                {"tested", check.tested},
                                {"chi2", check.chi2},
                                {"dof", check.dof}});
        text += fmt::format("  {:<38} {}\n", check.name, summary_of(check));
    }
    json["report"] = report_part("derive", result.card, result.figure);
    return outcome_of(json, text + fmt::format("The card is in {}\n", output));
}

}  // namespace hemera::commands
