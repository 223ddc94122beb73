#include "input/tracking/layout_sections.hpp"

#include "core/support/error.hpp"
#include "input/tracking/card_keys.hpp"
#include "physics/tracker_design/simple_layout.hpp"

namespace hemera {

namespace {

/// Reads a layer's design of modules. What the layer does not give comes from the section [modules].
tracker::ModuleDesign design_of(const Entry& layer, const Entry& common, std::vector<std::string> other_keys) {
    const std::vector<std::string> keys{"rows", "columns", "pitch_u", "pitch_v", "thickness", "err_u", "err_v"};
    common.allow_only(keys);
    other_keys.insert(other_keys.end(), keys.begin(), keys.end());
    layer.allow_only(other_keys);
    const auto find = [&](std::string_view name) {
        return layer.find(name) != nullptr ? layer.find(name) : common.find(name);
    };
    const auto required = [&](std::string_view name) {
        return find(name) != nullptr ? *find(name) : layer.required(name);
    };
    const auto positive_or = [&](std::string_view name, double otherwise) {
        return find(name) != nullptr ? card_keys::positive_number(*find(name)) : otherwise;
    };
    const auto axis = [&](std::string_view count, std::string_view pitch) {
        return tracker::PixelAxis{.pixels = required(count).whole(1, tracker::Sensor::most_pixels_along_axis),
                                  .pitch = card_keys::positive_number(required(pitch))};
    };
    const tracker::Sensor sensor{.u = axis("rows", "pitch_u"), .v = axis("columns", "pitch_v")};
    return {.sensor = sensor,
            .thickness = positive_or("thickness", 0),
            .error_u = positive_or("err_u", sensor.u.pitch / std::sqrt(12.0)),
            .error_v = positive_or("err_v", sensor.v.pitch / std::sqrt(12.0))};
}

std::vector<Entry> listed_in(const Entry& card, std::string_view name) {
    return card.find(name) != nullptr ? card.find(name)->elements() : std::vector<Entry>{};
}

}  // namespace

void add_listed_layers(TrackerCard& card) {
    const Entry& common = card_keys::section(card.entries, "modules");
    const auto length = [](const Entry& layer, std::string_view name) {
        return card_keys::positive_number(layer.required(name));
    };
    for (const Entry& layer : listed_in(card.entries, "barrel")) {
        const tracker::ModuleDesign design = design_of(layer, common, {"radius", "half_length"});
        const tracker::BarrelDesign barrel{.radius = length(layer, "radius"),
                                           .half_length = length(layer, "half_length")};
        at_place(layer.place(), [&] { add_barrel(card.tracker, barrel, design); });
    }
    for (const Entry& layer : listed_in(card.entries, "disk")) {
        const tracker::ModuleDesign design = design_of(layer, common, {"z", "inner_radius", "outer_radius"});
        const tracker::DiskDesign disk{.z = layer.required("z").between(-card_keys::greatest, card_keys::greatest),
                                       .inner_radius = length(layer, "inner_radius"),
                                       .outer_radius = length(layer, "outer_radius")};
        at_place(layer.place(), [&] { add_disk(card.tracker, disk, design); });
    }
    std::vector<std::uint64_t> named(card.tracker.layers.size());
    for (std::size_t module = 0; module < card.tracker.modules.size(); ++module) {
        const std::size_t layer = card.tracker.modules[module].layer;
        card.names.by_numbers[{0, layer, named[layer]++}] = module;
    }
}

}  // namespace hemera
