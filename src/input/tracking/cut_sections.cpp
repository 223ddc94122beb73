#include "input/tracking/cut_sections.hpp"

#include <algorithm>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "input/tracking/card_keys.hpp"
#include "physics/tracker/layer_paths.hpp"

namespace hemera {

namespace {

using tracker::LayerPair;
using tracker::Tracker;
namespace key = card_keys;

/// A window in azimuth must be narrower than a quarter of a turn.
constexpr double widest_dphi = 1.57;

Entry::Handlers keys_of(tracker::Material& material) {
    return {{"radiation_lengths_per_length", key::number(material.radiation_lengths_per_length, 0)},
            {"scattering_factor", key::positive(material.scattering_factor)},
            {"pt_cap", key::positive(material.pt_cap)},
            {"beam_pipe_radius", key::number(material.beam_pipe_radius, 0)},
            {"beam_pipe_radiation_lengths", key::number(material.beam_pipe_radiation_lengths, 0, 10)}};
}

Entry::Handlers keys_of(tracker::Layer& layer) {
    return {{"kind", [&](const Entry& entry) { layer.is_barrel = entry.choice({"barrel", "disk"}) == "barrel"; }},
            {"radiation_lengths", key::number(layer.radiation_lengths, 0, 10)},
            {"least_cluster_charge", key::number(layer.least_cluster_charge, 0)},
            {"charge_scale", key::positive(layer.charge_scale)},
            {"charge_offset", key::number(layer.charge_offset)},
            {"max_angle", key::positive(layer.max_angle)},
            {"max_d0", key::positive(layer.max_d0)}};
}

Entry::Handlers keys_of(LayerPair& pair) {
    const auto inner_z = [&](const Entry& entry) {
        const std::vector<Entry> ends = key::list_of(entry, 2, "the least and the greatest z, such as [-20, 20]");
        pair.min_inner_z = ends[0].number();
        pair.max_inner_z = ends[1].between(pair.min_inner_z, key::greatest);
    };
    return {{"max_dphi", key::number(pair.max_dphi, 1e-6, widest_dphi)},
            {"inner_z", inner_z},
            {"max_dr", key::positive(pair.max_dr)},
            {"may_start_a_track", key::flag(pair.may_start_a_track)},
            {"min_inner_size", key::number(pair.min_inner_size, 0)},
            {"max_size_difference", key::number(pair.max_size_difference, 0)},
            {"size_per_slope", key::number(pair.size_per_slope, 0)},
            {"max_size_misfit", key::number(pair.max_size_misfit, 0)}};
}

Entry::Handlers keys_of(tracker::DoubletCuts& cuts) {
    return {{"max_z0", key::positive(cuts.max_z0)}, {"min_radius", key::positive(cuts.min_radius)}};
}

Entry::Handlers keys_of(tracker::LinkCuts& cuts) {
    return {{"pt", key::positive(cuts.pt)},
            {"max_curvature", key::positive(cuts.max_curvature)},
            {"max_chi2", key::positive(cuts.max_chi2)},
            {"d0", key::number(cuts.d0, 0)},
            {"fishbone_min_cos2", key::number(cuts.fishbone_min_cos2, 0, 2)}};
}

Entry::Handlers keys_of(tracker::TrackCuts::Region& cuts) {
    return {{"max_d0", key::positive(cuts.max_d0)},
            {"min_pt", key::number(cuts.min_pt, 0)},
            {"max_z0", key::positive(cuts.max_z0)}};
}

Entry::Handlers keys_of(tracker::TrackCuts& cuts) {
    const auto polynomial = [&](const Entry& entry) {
        if (entry.elements().empty() || entry.elements().size() > 16) entry.fail("from 1 to 16 numbers");
        cuts.max_chi2_ndf.clear();
        for (const Entry& term : entry.elements())
            cuts.max_chi2_ndf.push_back(term.between(-key::greatest, key::greatest));
    };
    const auto duplicates = [&](const Entry& entry) {
        using enum tracker::TrackCuts::Duplicates;
        cuts.duplicates = entry.choice({"by_length", "by_fit"}) == "by_fit" ? by_fit : by_length;
    };
    return {{"min_hits", key::whole(cuts.min_hits, 3, Tracker::most_hits_on_track)},
            {"duplicates", duplicates},
            {"most_fitted_hits", key::whole(cuts.most_fitted_hits, 3, Tracker::most_hits_on_track)},
            {"max_chi2_ndf", polynomial},
            {"chi2_pt_cap", key::positive(cuts.chi2_pt_cap)},
            {"three_hits", key::table(keys_of(cuts.three_hits))},
            {"more_hits", key::table(keys_of(cuts.more_hits))}};
}

Entry::Handlers keys_of(tracker::VertexCuts& cuts) {
    const auto outliers = [&](const Entry& entry) {
        const std::vector<Entry> limits = key::list_of(entry, 2, "two numbers, such as [50, 5000]");
        cuts.outlier_chi2 = {key::positive_number(limits[0]), key::positive_number(limits[1])};
    };
    return {{"min_hits", key::whole(cuts.min_hits, 3, Tracker::most_hits_on_track)},
            {"min_pt", key::number(cuts.min_pt, 0)},
            {"max_dz", key::positive(cuts.max_dz)},
            {"max_pair_chi2", key::positive(cuts.max_pair_chi2)},
            {"max_seed_error", key::positive(cuts.max_seed_error)},
            {"min_neighbours", key::whole(cuts.min_neighbours, 0, 1000000)},
            {"outlier_chi2", outliers},
            {"split_above_chi2_ndf", key::positive(cuts.split_above_chi2_ndf)},
            {"split_min_ndf", key::whole(cuts.split_min_ndf, 1, 1000000)},
            {"split_min_separation_chi2", key::number(cuts.split_min_separation_chi2, 0)}};
}

std::optional<std::size_t> layer_named(std::string_view name, const Tracker& tracker) {
    const std::optional<int> number = to_integer(name);
    if (!number || *number < 0 || std::cmp_greater_equal(*number, tracker.layers.size())) return std::nullopt;
    return *number;
}

/// The section's own keys apply to all layers, and then those of its tables to the layer of that number.
void apply_layer_section(const Entry& section, Tracker& tracker) {
    for (std::size_t layer = 0; layer < tracker.layers.size(); ++layer) {
        Entry::Handlers handlers = keys_of(tracker.layers[layer]);
        for (const Entry& member : section.members()) {
            if (member.is_table()) handlers.emplace(member.name(), key::elsewhere);
        }
        section.read(handlers);
    }
    for (const Entry& member : section.members()) {
        if (!member.is_table()) continue;
        const std::optional<std::size_t> layer = layer_named(member.name(), tracker);
        if (!layer) member.fail(fmt::format("named by a layer's number, from 0 to {}", tracker.layers.size() - 1));
        member.read(keys_of(tracker.layers[*layer]));
    }
}

LayerPair pair_named(const Entry& entry, const Tracker& tracker) {
    const std::vector<std::string_view> names = split(entry.name(), "-");
    const auto inner = names.size() == 2 ? layer_named(names[0], tracker) : std::nullopt;
    const auto outer = names.size() == 2 ? layer_named(names[1], tracker) : std::nullopt;
    if (!inner || !outer || inner == outer)
        entry.fail(fmt::format("named by two layers from 0 to {}, as in 0-1", tracker.layers.size() - 1));
    return {.inner = *inner, .outer = *outer};
}

}  // namespace

void apply_cut_sections(const Entry& card, Tracker& tracker) {
    key::section(card, "material").read(keys_of(tracker.material));
    apply_layer_section(key::section(card, "layers"), tracker);
    key::section(card, "doublets").read(keys_of(tracker.doublets));
    key::section(card, "links").read(keys_of(tracker.links));
    key::section(card, "tracks").read(keys_of(tracker.tracks));
    key::section(card, "vertices").read(keys_of(tracker.vertices));
}

void apply_pair_section(const Entry& section, Tracker& tracker) {
    for (const Entry& entry : section.members()) {
        const LayerPair named = pair_named(entry, tracker);
        const auto is_named = [&](const LayerPair& pair) {
            return pair.inner == named.inner && pair.outer == named.outer;
        };
        if (!entry.is_table()) {
            if (entry.is_text() || entry.is_list() || entry.flag()) entry.fail("a table of cuts, or false");
            std::erase_if(tracker.pairs, is_named);
            continue;
        }
        const auto found = std::ranges::find_if(tracker.pairs, is_named);
        LayerPair& pair = found != tracker.pairs.end() ? *found : tracker.pairs.emplace_back(named);
        entry.read(keys_of(pair));
        if (pair.max_dphi == 0) entry.required("max_dphi");
    }
}

void check_cuts(const std::string& card_name, const Tracker& tracker) {
    const auto require = [&](double value, const std::string& name) {
        if (value <= 0) throw InputError("{}: the card needs {}. Add it, or let the cuts be derived.", card_name, name);
    };
    if (tracker.pairs.empty())
        throw InputError("{}: no layers are paired. Check the modules and the field, or list the [pairs].", card_name);
    require(tracker.doublets.max_z0, "doublets.max_z0");
    require(tracker.doublets.min_radius, "doublets.min_radius");
    require(tracker.links.max_curvature, "links.max_curvature");
    require(tracker.vertices.max_dz, "vertices.max_dz");
    require(tracker.vertices.max_seed_error, "vertices.max_seed_error");
    const std::size_t longest = longest_path(tracker);
    if (longest > tracker.layers.size())
        throw InputError("{}: the layer pairs form a cycle. Name the inner layer of each pair first.", card_name);
    if (longest > Tracker::most_hits_on_track || longest < tracker.tracks.min_hits) {
        throw InputError(
            "{}: the longest path through the layer pairs has {} layers, but must have from {} "
            "(tracks.min_hits) to {}. Change the [pairs].",
            card_name, longest, tracker.tracks.min_hits, Tracker::most_hits_on_track);
    }
    for (const LayerPair& pair : tracker.pairs) {
        if (std::ranges::count(tracker.pairs, pair.outer, &LayerPair::inner) == 0) continue;
        require(tracker.layers[pair.inner].max_d0, fmt::format("layers.{}.max_d0", pair.inner));
        require(tracker.layers[pair.outer].max_angle, fmt::format("layers.{}.max_angle", pair.outer));
    }
}

}  // namespace hemera
