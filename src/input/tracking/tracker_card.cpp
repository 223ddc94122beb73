#include "input/tracking/tracker_card.hpp"

#include <algorithm>

#include "input/tracking/card_keys.hpp"
#include "input/tracking/cut_sections.hpp"
#include "input/tracking/layout_sections.hpp"
#include "input/tracking/module_tables.hpp"
#include "input/tracking/readout_sections.hpp"
#include "io/toml/card_kind.hpp"

namespace hemera {

namespace {

void read_general_keys(TrackerCard& card) {
    using namespace card_keys;
    const auto unit = [&](const Entry& entry) {
        card.unit_name = entry.choice({"mm", "cm", "m"});
        card.unit = card.unit_name == "mm" ? 1e-3 : card.unit_name == "cm" ? 1e-2 : 1;
    };
    const auto beam_spot = [&](const Entry& entry) {
        std::ranges::transform(list_of(entry, 3, "x, y and z, such as [0, 0, 0]"), card.tracker.beam_spot.begin(),
                               [](const Entry& coordinate) { return coordinate.between(-1e6, 1e6); });
    };
    Entry::Handlers handlers{{"version", require_card_version}, {"length_unit", unit}, {"beam_spot", beam_spot}};
    for (const std::string_view name :
         split("conditions field search derive_cuts modules barrel disk readout calibration material layers pairs "
               "doublets links tracks vertices seed simulation truth"))
        handlers.emplace(name, elsewhere);
    card.entries.read(handlers);
    card.entries.required("length_unit");

    constexpr double gev_per_tesla_metre = 0.299792458;
    const Entry& field = card.entries.required("field");
    if (std::abs(field.between(-100, 100)) < 1e-3) field.fail("at least 0.001 tesla, in either direction");
    card.tracker.gev_per_radius = gev_per_tesla_metre * field.number() * card.unit;
}

/// A layer is a disk if its modules mostly face along the beam.
std::vector<tracker::Layer> layers_of(const TrackerCard& card) {
    const std::vector<tracker::Module>& modules = card.tracker.modules;
    std::vector<tracker::Layer> layers(std::ranges::max(modules, {}, &tracker::Module::layer).layer + 1);
    std::vector<double> facing(layers.size());
    for (const tracker::Module& module : modules) facing[module.layer] += module.w[2] * module.w[2] - 0.5;
    for (std::size_t layer = 0; layer < layers.size(); ++layer) layers[layer].is_barrel = facing[layer] < 0;
    return layers;
}

void read_detector(const Conditions& conditions, TrackerCard& card) {
    tracker::Tracker& tracker = card.tracker;
    add_listed_layers(card);
    std::vector<bool> is_turned(tracker.modules.size());
    if (tracker.modules.empty()) {
        is_turned = read_modules(conditions, card);
        tracker.layers = layers_of(card);
    }
    if (const Entry* section = card.entries.find("readout"))
        tracker.readout = read_readout(*section, conditions, tracker, is_turned);
    if (const Entry* section = card.entries.find("calibration"))
        tracker.calibration = read_calibration(*section, conditions, tracker);
}

/// Cuts are derived from particles that cross the layers from the inside, so they must start well within the first.
double greatest_d0_for(const tracker::Tracker& tracker) {
    constexpr double share_of_radius = 0.75;
    double greatest = 1e6;
    for (const tracker::Module& module : tracker.modules) {
        const double radius =
            std::hypot(module.centre[0] - tracker.beam_spot[0], module.centre[1] - tracker.beam_spot[1]);
        if (tracker.layers[module.layer].is_barrel) greatest = std::min(greatest, share_of_radius * radius);
    }
    return greatest;
}

/// The default beam is about as long as the LHC's.
tracker::TrackSearch search_of(const Entry& section, const TrackerCard& card) {
    using namespace card_keys;
    tracker::TrackSearch search{.beam_length = 0.055 / card.unit, .max_d0 = 1e-4 / card.unit};
    section.read({{"min_pt", number(search.min_pt, 1e-3, 1e4)},
                  {"beam_length", number(search.beam_length, 0, 1e6)},
                  {"max_d0", number(search.max_d0, 0, greatest_d0_for(card.tracker))},
                  {"min_hits", whole(search.min_hits, 3, tracker::Tracker::most_hits_on_track)}});
    return search;
}

/// Deriving needs the card's material, and replaces its cuts. So the sections are applied before and after.
void read_cuts(TrackerCard& card) {
    apply_cut_sections(card.entries, card.tracker);
    card.search = search_of(card_keys::section(card.entries, "search"), card);
    const Entry* derives = card.entries.find("derive_cuts");
    if (derives == nullptr || derives->flag()) {
        at_place(card.files.front().string(), [&] { derive_cuts(card.tracker, card.search); });
        apply_cut_sections(card.entries, card.tracker);
    }
    apply_pair_section(card_keys::section(card.entries, "pairs"), card.tracker);
    check_cuts(card.files.front().string(), card.tracker);
}

}  // namespace

TrackerCard read_tracker_card(const std::filesystem::path& path, const std::vector<Override>& overrides) {
    TrackerCard card{.entries = Entry::of_file(path), .files = {path}};
    if (const Entry* version = card.entries.find("version")) require_card_version(*version);
    for (const Override& given : overrides) card.entries.set(Entry::of(given));
    read_general_keys(card);
    const Conditions conditions(card.entries, path, card.files);
    if (conditions.patatrack() && std::ranges::count(overrides, "beam_spot", &Override::key) == 0)
        card.tracker.beam_spot = conditions.patatrack()->beam_spot();
    read_detector(conditions, card);
    read_cuts(card);
    return card;
}

std::uint64_t seed_of(const TrackerCard& card) {
    const Entry* seed = card.entries.find("seed");
    return seed != nullptr ? seed->whole(0, 0x1p53) : 1;
}

bool is_tracker_card(const std::filesystem::path& path) {
    return is_card_with_key(path, "length_unit field");
}

}  // namespace hemera
