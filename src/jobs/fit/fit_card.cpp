#include "jobs/fit/fit_card.hpp"

#include <algorithm>
#include <numbers>

#include "core/support/text.hpp"
#include "numerics/density/density_reader.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_parameters = 500;
constexpr std::size_t max_samples = 200;

std::array<double, 2> two_numbers(const Entry& entry, std::string_view expected) {
    if (entry.elements().size() != 2) entry.fail(expected);
    return {entry.elements()[0].number(), entry.elements()[1].number()};
}

FitParameter read_parameter(const Entry& entry) {
    FitParameter found{entry.identifier(), entry.place(),
                       (entry.is_table() ? entry.required("value") : entry).number()};
    if (found.name == "pi") entry.fail("named otherwise, since pi is a constant");
    if (entry.is_table()) {
        entry.read({{"value", [](const Entry&) {}},
                    {"step", [&](const Entry& e) { found.step = e.between(1e-100, 1e100); }},
                    {"limits",
                     [&](const Entry& e) {
                         std::tie(found.low, found.high) = std::tuple_cat(two_numbers(e, "[least, greatest]"));
                     }},
                    {"min", [&](const Entry& e) { found.low = e.number(); }},
                    {"max", [&](const Entry& e) { found.high = e.number(); }},
                    {"fixed", [&](const Entry& e) { found.is_fixed = e.flag(); }},
                    {"constraint", [&](const Entry& e) {
                         const auto [mean, sigma] = two_numbers(e, "[mean, sigma]");
                         if (sigma <= 0) e.fail("[mean, sigma], with a positive sigma");
                         found.constraint = {mean, sigma};
                     }}});
    }
    if (found.low >= found.high || found.value < found.low || found.value > found.high)
        entry.fail("a value within its limits, of which the first is the lower");
    if (found.step == 0)
        found.step = 0.1 * std::min(found.value != 0 ? std::abs(found.value) : 1, found.high - found.low);
    return found;
}

std::vector<DerivedParameter> read_derived(const Entry& table, const FitCard& card) {
    if (table.members().size() > max_parameters) table.fail(fmt::format("at most {}", max_parameters));
    std::vector<std::string> known;
    std::ranges::transform(card.parameters, std::back_inserter(known), &FitParameter::name);
    const auto meaning_of = [&](const std::string& name) {
        const auto found = std::ranges::find(known, name);
        if (found == known.end())
            throw InputError("'{}' is no parameter, and is not derived above. {}", excerpt(name),
                             suggestion(name, known));
        return ScopedFormula::Meaning{true, static_cast<std::size_t>(found - known.begin())};
    };
    std::vector<DerivedParameter> derived;
    for (const Entry& entry : table.members()) {
        if (entry.identifier() == "pi" || std::ranges::count(known, entry.name()) > 0)
            entry.fail("named otherwise than a parameter or a constant");
        derived.push_back({entry.name(), ScopedFormula(entry.formula(), meaning_of)});
        known.push_back(entry.name());
    }
    return derived;
}

/// Reads the keys of a sample from the top of the card, or from its own table.
void read_sample(const Entry& table, SampleCard& sample, Entry::Handlers handlers) {
    handlers.merge(keys_of(sample));
    handlers.insert({{"binned", [&](const Entry& e) { sample.is_binned = e.flag(); }},
                     {"counts", [&](const Entry& e) { sample.weight = e.formula(); }},
                     {"histogram", [&](const Entry& e) { sample.histogram = e; }}});
    table.read(handlers);
    const Entry* counts = table.find("counts");
    if (counts != nullptr && table.find("weight") != nullptr) counts->fail("left out if there is a `weight`");
    if (counts != nullptr || table.find("weight") != nullptr) sample.has_counts = counts != nullptr;
    sample.is_binned = sample.is_binned || sample.has_counts || sample.histogram;
}

}  // namespace

/// This is the Box-Muller method.
void FitParameter::Constraint::measure(double truth, ItemRandom& random) {
    const double radius = std::sqrt(-2 * std::log(random()));
    mean = truth + sigma * radius * std::cos(2 * std::numbers::pi * random());
}

Entry::Handlers keys_of(SampleCard& sample) {
    return {{"density", [&](const Entry& e) { sample.density = e; }},
            {"file", [&](const Entry& e) { sample.file = e.path(); }},
            {"tree", [&](const Entry& e) { sample.tree = e.text(); }},
            {"weight", [&](const Entry& e) { sample.weight = e.formula(); }},
            {"select", [&](const Entry& e) { std::ranges::copy(e.formulas(), std::back_inserter(sample.selection)); }}};
}

FitCard::FitCard(const std::filesystem::path& path, const std::vector<Override>& overrides)
    : file(path), all(Entry::of_file(path)) {
    if (const Entry* version = all.find("version")) require_card_version(*version);
    for (const Override& given : overrides) all.set(Entry::of(given));
    SampleCard common;
    Entry::Handlers handlers({{"version", require_card_version},
                              {"seed", [&](const Entry& e) { seed = e.whole(0, 0x1p53); }},
                              {"restarts", [&](const Entry& e) { restarts = e.whole(0, 1e4); }},
                              {"goodness", [&](const Entry& e) { wants_goodness = e.flag(); }},
                              {"toys", [&](const Entry& e) { toys = e.whole(0, 1e7); }},
                              {"events", [&](const Entry& e) { toy_events = e.whole(1, 1e9); }}});
    for (const char* key : {"parameters", "observables", "densities", "samples", "derived", "ranges", "minos",
                            "profile", "contours", "contour_levels", "calibrate", "calibration"})
        handlers[key] = [](const Entry&) {};
    read_sample(all, common, handlers);

    const Entry& listed = all.required("parameters");
    if (listed.members().size() > max_parameters) listed.fail(fmt::format("at most {}", max_parameters));
    std::ranges::transform(listed.members(), std::back_inserter(parameters), read_parameter);
    if (const Entry* formulas = all.find("derived")) derived = read_derived(*formulas, *this);
    errors = read_error_requests(*this);

    if (const Entry* stored = all.find("calibration"); stored != nullptr && !stored->text().empty()) {
        if (all.find("samples") != nullptr) stored->fail("left out of a simultaneous fit");
        if (common.is_binned) stored->fail("left out of a binned fit");
        calibration = stored->path();
    }
    if (const Entry* tables = all.find("samples")) {
        if (tables->members().empty() || tables->members().size() > max_samples)
            tables->fail(fmt::format("1 to {} tables", max_samples));
        for (const Entry& table : tables->members()) {
            samples.emplace_back(common).name = table.identifier();
            read_sample(table, samples.back(), {});
            if (!samples.back().density) table.required("density");
        }
    } else {
        samples.push_back(common);
        samples[0].density = all.required("density");
    }
}

std::optional<std::size_t> FitCard::free_parameter(std::string_view name) const {
    const auto found = std::ranges::find(parameters, name, &FitParameter::name);
    if (found == parameters.end() || found->is_fixed) return std::nullopt;
    return found - parameters.begin();
}

Reals FitCard::with_derived(Reals values) const {
    Scope scope{std::move(values), {}};
    for (const DerivedParameter& parameter : derived) scope.parameters.push_back(parameter.formula(scope));
    return std::move(scope.parameters);
}

std::vector<bool> FitCard::with_sources(std::vector<bool> is_used) const {
    for (std::size_t i = derived.size(); i-- > 0;) {
        if (!is_used[parameters.size() + i]) continue;
        for (const std::size_t source : derived[i].formula.parameters()) is_used[source] = true;
    }
    return is_used;
}

std::size_t FitCard::fewest_events_for_sandwich() const {
    constexpr std::size_t for_each_free_parameter = 25;
    return for_each_free_parameter * std::ranges::count(parameters, false, &FitParameter::is_fixed);
}

}  // namespace hemera
