#include "cli/context.hpp"

#include "generate/runs.hpp"
#include "support/error.hpp"
#include "support/system.hpp"
#include "weigh/weigh_card.hpp"

namespace hemera::cli {

void print_result(const Options& options, const Json& json, const std::string& text) {
    fmt::print("{}", options.json ? json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n" : text);
}

Context::Context(const Options& given, Ranks& ranks)
    : options(given),
      console(!ranks.is_leader()),
      machine(options.machine, &ranks),
      precision(parse_precision(options.precision)) {
    console.note(fmt::format(
        "Back end: {}{}{}", machine.description(),
        ranks.size() > 1 ? fmt::format(" on the first of {} ranks", ranks.size()) : "",
        precision != Precision::full ? fmt::format("; amplitudes in {} precision", name_of(precision)) : ""));
}

void Context::print(Json result, const std::string& text) {
    console.clear();
    result.update({{"backend", machine.backend()},
                   {"precision", name_of(precision)},
                   {"ranks", machine.dispatcher().ranks()},
                   {"threads", machine.dispatcher().threads()},
                   {"vector_width", machine.device().vector_width()}});
    print_result(options, result, text);
}

void Context::add_statistics(Json& result) {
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
        console.note("Statistics: " + result["statistics"].dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::vector<Card> cards_of(const Options& options, Reporter& reporter) {
    if (!options.hypothesis.empty())
        return {card_to_generate(options.card_or_process, options.hypothesis, options.overrides)};
    return load_cards({options.card_or_process,
                       {options.further_cards.begin(), options.further_cards.end()},
                       options.overrides,
                       pdf_folders()},
                      reporter);
}

Card only_card(const Options& options, Reporter& reporter) {
    std::vector<Card> cards = cards_of(options, reporter);
    if (cards.size() > 1)
        throw InputError("{}: only `generate` takes several launches. Keep one.", options.card_or_process);
    return std::move(cards[0]);
}

CardContext::CardContext(const Options& given, Ranks& ranks)
    : Context(given, ranks), card(only_card(options, console)) {}

std::vector<std::filesystem::path> pdf_folders() {
    return {installation_folder() / "share/hemera/pdf"};
}

}  // namespace hemera::cli
