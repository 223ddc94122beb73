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
    Entry::Handlers handlers = keys_of(common);
    handlers.insert({{"version", require_card_version},
                     {"seed", [&](const Entry& e) { seed = e.whole(0, 0x1p53); }},
                     {"minos", [&](const Entry& e) { has_minos = e.flag(); }},
                     {"toys", [&](const Entry& e) { toys = e.whole(0, 1e7); }},
                     {"events", [&](const Entry& e) { toy_events = e.whole(1, 1e9); }}});
    for (const char* key : {"parameters", "observables", "densities", "samples", "profile", "calibrate", "calibration"})
        handlers[key] = [](const Entry&) {};
    all.read(handlers);

    const Entry& listed = all.required("parameters");
    if (listed.members().size() > max_parameters) listed.fail(fmt::format("at most {}", max_parameters));
    std::ranges::transform(listed.members(), std::back_inserter(parameters), read_parameter);
    if (const Entry* profile = all.find("profile")) {
        for (const std::string& names : profile->texts()) {
            for (const std::string_view name : split(names, ", ")) {
                const std::optional<std::size_t> found = free_parameter(name);
                if (!found) profile->fail(fmt::format("free parameters, and '{}' is none", excerpt(name)));
                profiles.push_back(*found);
            }
        }
    }

    if (const Entry* stored = all.find("calibration"); stored != nullptr && !stored->text().empty()) {
        if (all.find("samples") != nullptr) stored->fail("left out of a simultaneous fit");
        calibration = stored->path();
    }
    if (const Entry* tables = all.find("samples")) {
        if (tables->members().empty() || tables->members().size() > max_samples)
            tables->fail(fmt::format("1 to {} tables", max_samples));
        for (const Entry& table : tables->members()) {
            samples.emplace_back(common).name = table.identifier();
            table.read(keys_of(samples.back()));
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

std::size_t FitCard::fewest_events_for_sandwich() const {
    constexpr std::size_t for_each_free_parameter = 25;
    return for_each_free_parameter * std::ranges::count(parameters, false, &FitParameter::is_fixed);
}

}  // namespace hemera
