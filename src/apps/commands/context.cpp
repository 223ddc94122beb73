#include "apps/commands/context.hpp"

#include "core/support/error.hpp"
#include "core/support/system.hpp"
#include "input/runs/runs.hpp"
#include "io/tables/file_list.hpp"
#include "jobs/mem/weigh_card.hpp"

namespace hemera::commands {

Outcome outcome_of(const Json& json, std::string text) {
    return {json.dump(-1, ' ', false, Json::error_handler_t::replace), std::move(text)};
}

std::optional<TableSource> events_of(const Options& options) {
    if (options.arrays) return TableSource{"the arrays", options.arrays};
    return options.events.empty() ? std::nullopt : std::optional(TableSource{options.events});
}

std::optional<TableSource> joined_events_of(const Options& options, Reporter& reporter) {
    std::optional<TableSource> source = events_of(options);
    if (!options.arrays && (source || !options.event_files.empty()))
        source = source_of_files(options.event_files.empty() ? std::vector{options.events} : options.event_files);
    if (source) return with_entries(*source, options.entries, reporter);
    if (options.entries.empty()) return std::nullopt;
    throw InputError("a range of entries applies to the files after the card, and there are none. Name them there.");
}

Context::Context(const Options& given, Ranks& ranks, Reporter& reporter)
    : options(given), machine(options.machine, &ranks, &reporter), precision(parse_precision(options.precision)) {
    reporter.note(fmt::format("Back end: {}{}{}", machine.description(),
                              ranks.size() > 1 ? fmt::format(" on the first of {} ranks", ranks.size()) : "",
                              precision != Precision::full ? fmt::format("; {} precision", name_of(precision)) : ""));
}

Outcome Context::outcome(Json result, std::string text) {
    machine.pass_on_warnings();
    result.update({{"backend", machine.backend()},
                   {"precision", name_of(precision)},
                   {"ranks", machine.dispatcher().ranks()},
                   {"threads", machine.dispatcher().threads()},
                   {"vector_width", machine.device().vector_width()}});
    return outcome_of(result, std::move(text));
}

void Context::add_statistics(Json& result, Reporter& reporter) {
    if (!options.statistics) return;
    const Dispatcher::Statistics statistics = machine.dispatcher().statistics();
    Json devices = Json::array();
    for (const Device* device : machine.dispatcher().devices()) {
        Json entry{{"name", device->description()}, {"items", statistics.items_by_device[devices.size()]}};
        if (device->compute_units() > 0) entry["busy_seconds"] = device->busy_seconds();
        devices.push_back(entry);
    }
    result["statistics"] = {{"seconds", statistics.seconds},
                            {"seconds_of_sweeps", statistics.seconds_of_sweeps},
                            {"items_by_rank", statistics.items_by_rank},
                            {"items_from_journal", statistics.items_from_journal},
                            {"devices", devices}};
    if (!options.json)
        reporter.note("Statistics: " + result["statistics"].dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::vector<Card> cards_of(const Options& options, Reporter& reporter) {
    if (!options.hypothesis.empty())
        return {card_to_generate(options.card_or_process, options.hypothesis, options.overrides)};
    return load_cards(
        {options.card_or_process, {options.further_cards.begin(), options.further_cards.end()}, options.overrides},
        reporter);
}

Card only_card(const Options& options, Reporter& reporter) {
    std::vector<Card> cards = cards_of(options, reporter);
    if (cards.size() > 1)
        throw InputError("{}: only `generate` takes several launches. Keep one.", options.card_or_process);
    return std::move(cards[0]);
}

void refuse_input_of_process(const Options& options) {
    if (options.events.empty()) return;
    throw InputError(
        "{}: only a card for reconstruction takes a file of data. Put a process in quotes, and give it alone.",
        options.events);
}

CardContext::CardContext(const Options& given, Ranks& ranks, Reporter& reporter)
    : Context(given, ranks, reporter), card(only_card(options, reporter)) {}

std::vector<std::filesystem::path> pdf_folders() {
    return {installation_folder() / "share/hemera/pdf"};
}

}  // namespace hemera::commands
