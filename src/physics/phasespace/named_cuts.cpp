// To add a named cut, add one entry to the table in named_cuts() below. Cards, --set and the kernels all take their
// keys from it. For example, this entry bounds the azimuthal distance of the two hardest jets:
//
//     {.keys = {"dphijjmin", "dphijjmax"},
//      .values = [](const CutInput& event) {
//          const Momenta jets = event.by_falling_pt('j');
//          return jets.size() < 2 ? Reals() : Reals{azimuthal_distance(jets[0], jets[1])};
//      }},
#include "physics/phasespace/named_cuts.hpp"

#include <algorithm>
#include <functional>
#include <string_view>

#include <fmt/format.h>

#include "physics/phasespace/cuts_by_pdg.hpp"
#include "physics/phasespace/merging_cuts.hpp"
#include "physics/phasespace/photon_isolation.hpp"

namespace hemera {

namespace {

/// Cuts such as ptj4min exist for this many of the hardest particles.
constexpr std::size_t most_ranked = 4;

/// An event, as a named cut sees it. The letters of the kinds are those of FinalState::Leg::kind.
struct CutInput {
    LegSet legs(char kind) const { return cuts.state().of_kind(kind); }
    /// The legs of a kind that are not spared the cuts on single particles and pairs.
    LegSet subject_legs(char kind) const { return legs(kind) & cuts.subject_legs(); }
    Momentum sum(LegSet which) const { return sum_of(momenta, which); }
    Momentum total() const { return sum(cuts.state().outgoing()); }
    Momenta by_falling_pt(LegSet which) const { return sorted_by_falling_pt(momenta_among(momenta, which)); }
    Momenta by_falling_pt(char kind) const { return by_falling_pt(legs(kind)); }

    const Cuts& cuts;
    /// The momenta of all legs, in the laboratory frame.
    const Momenta& momenta;
};

struct NamedCut {
    CutKeys keys;
    /// Gives the numbers that must all lie between the minimum and the maximum. An empty list passes. The numbers must
    /// not be negative, since a minimum of zero and a negative maximum are off.
    std::function<Reals(const CutInput&)> values;
    /// If this is set, it says whether a final state has the objects that it takes to pass the minimum. A subprocess
    /// without them is then left out with a note, and is not searched for events in vain.
    std::function<bool(const FinalState&)> can_pass_minimum{};
};

Real scalar_pt(const Momenta& momenta) {
    Real sum = 0;
    for (const Momentum& p : momenta) sum += transverse_momentum(p);
    return sum;
}

Reals pt_of_hardest(const CutInput& event, LegSet legs) {
    return legs.empty() ? Reals() : Reals{transverse_momentum(event.by_falling_pt(legs)[0])};
}

/// The rapidities of the two hardest jets. There are none if the event has fewer jets.
Reals rapidities_of_hardest_jets(const CutInput& event) {
    const Momenta jets = event.by_falling_pt('j');
    return jets.size() < 2 ? Reals() : Reals{rapidity(jets[0]), rapidity(jets[1])};
}

/// Makes a NamedCut::can_pass_minimum that asks for at least `count` legs of these kinds together.
std::function<bool(const FinalState&)> needs_legs(std::size_t count, std::string_view kinds) {
    return [count, letters = std::string(kinds)](const FinalState& state) {
        LegSet legs;
        for (const char kind : letters) legs |= state.of_kind(kind);
        return legs.size() >= count;
    };
}

/// Adds the cuts on each particle of one kind, and on the hardest of them: ptj, ej, etaj and xptj for the kind j.
void add_cuts_on_particles(char kind, std::vector<NamedCut>& table) {
    const auto key = [kind](const char* pattern) { return fmt::format(fmt::runtime(pattern), kind); };
    const auto of_each = [kind](Real (*quantity)(const Momentum& p, const CutInput& event)) {
        return [kind, quantity](const CutInput& event) {
            Reals values;
            for (const LegIndex leg : event.subject_legs(kind)) values.push_back(quantity(event.momenta[leg], event));
            return values;
        };
    };
    const auto pt = [](const Momentum& p, const CutInput&) { return transverse_momentum(p); };
    const auto energy = [](const Momentum& p, const CutInput& event) { return in_partonic_frame(p, event.total()).e; };
    const auto absolute_rapidity = [](const Momentum& p, const CutInput&) { return abs(rapidity(p)); };
    table.push_back({{key("pt{}"), key("pt{}max")}, of_each(pt)});
    table.push_back({{key("e{}"), key("e{}max")}, of_each(energy)});
    table.push_back({{key("eta{}min"), key("eta{}")}, of_each(absolute_rapidity)});
    table.push_back({{key("xpt{}")}, [kind](const CutInput& event) { return pt_of_hardest(event, event.legs(kind)); }});
}

/// Adds the cuts on each pair of two kinds: drjj and mmjj for the label jj. Only like kinds have a cut on their mass.
void add_cuts_on_pairs(const std::string& label, std::vector<NamedCut>& table) {
    const auto distances = [label](const CutInput& event) {
        Reals values;
        for (const auto [a, b] : pairs_among(event.cuts.subject_legs())) {
            if (event.cuts.pair_label(a, b) == label) values.push_back(delta_r(event.momenta[a], event.momenta[b]));
        }
        return values;
    };
    table.push_back({{"dr" + label, "dr" + label + "max"}, distances});
    if (label[0] != label[1]) return;

    const auto masses = [kind = label[0]](const CutInput& event) {
        Reals values;
        for (const auto [a, b] : pairs_among(event.legs(kind))) {
            if (event.cuts.has_pair_mass(a, b)) values.push_back(invariant_mass(event.momenta[a] + event.momenta[b]));
        }
        return values;
    };
    table.push_back({{.minimum = "mm" + label, .maximum = "mm" + label + "max", .can_veto = true}, masses});
}

/// The cut on the pT of the nth hardest particle of a kind, such as ptj2min. A missing particle has a pT of zero.
NamedCut cut_on_nth_hardest(char kind, std::size_t n) {
    return {.keys = {fmt::format("pt{}{}min", kind, n), fmt::format("pt{}{}max", kind, n)},
            .values =
                [kind, n](const CutInput& event) {
                    const Momenta particles = event.by_falling_pt(kind);
                    return Reals{n <= particles.size() ? transverse_momentum(particles[n - 1]) : 0};
                },
            .can_pass_minimum = needs_legs(n, {&kind, 1})};
}

/// The cut on the scalar pT of the n hardest jets, such as ht2min. An event with fewer jets passes.
NamedCut cut_on_ht_of_hardest(std::size_t n) {
    return {.keys = {fmt::format("ht{}min", n), fmt::format("ht{}max", n)}, .values = [n](const CutInput& event) {
                Momenta jets = event.by_falling_pt('j');
                if (jets.size() < n) return Reals();
                jets.resize(n);
                return Reals{scalar_pt(jets)};
            }};
}

/// Adds the cuts that come in families, with one member for each kind, pair of kinds, or place in the order of pT.
std::vector<NamedCut> with_families(std::vector<NamedCut> table) {
    for (const char kind : {'j', 'b', 'a', 'l'}) add_cuts_on_particles(kind, table);
    for (const char* label : {"jj", "bb", "ll", "aa", "bj", "aj", "jl", "ab", "bl", "al"})
        add_cuts_on_pairs(label, table);
    for (const char kind : {'j', 'l'}) {
        for (std::size_t n = 1; n <= most_ranked; ++n) table.push_back(cut_on_nth_hardest(kind, n));
    }
    for (std::size_t n = 2; n <= most_ranked; ++n) table.push_back(cut_on_ht_of_hardest(n));
    return table;
}

/// The table of all named cuts.
const std::vector<NamedCut>& named_cuts() {
    // clang-format off
    static const std::vector<NamedCut> table = with_families({
        // The partonic energy.
        {.keys = {"dsqrt_shat"},
         .values = [](const CutInput& event) { return Reals{invariant_mass(event.total())}; }},

        // The pT of the sum of all neutrinos.
        {.keys = {"misset", "missetmax"},
         .values = [](const CutInput& event) {
             const LegSet neutrinos = event.legs('n');
             return neutrinos.empty() ? Reals() : Reals{transverse_momentum(event.sum(neutrinos))};
         }},

        // The pT of each pair of leptons.
        {.keys = {"ptllmin", "ptllmax"},
         .values = [](const CutInput& event) {
             Reals values;
             for (const LegSet pair : event.cuts.lepton_pairs()) values.push_back(transverse_momentum(event.sum(pair)));
             return values;
         }},

        // The mass of all charged leptons and neutrinos together.
        {.keys = {"mmnl", "mmnlmax"},
         .values = [](const CutInput& event) {
             return Reals{invariant_mass(event.sum(event.legs('l') | event.legs('n')))};
         },
         .can_pass_minimum = needs_legs(1, "ln")},

        // The scalar sum of the jets' pT.
        {.keys = {"htjmin", "htjmax"},
         .values = [](const CutInput& event) {
             return Reals{scalar_pt(momenta_among(event.momenta, event.legs('j')))};
         },
         .can_pass_minimum = needs_legs(1, "j")},

        // The scalar sum of the pT of the jets and the b quarks.
        {.keys = {"ihtmin", "ihtmax"},
         .values = [](const CutInput& event) {
             return Reals{scalar_pt(momenta_among(event.momenta, event.legs('j') | event.legs('b')))};
         },
         .can_pass_minimum = needs_legs(1, "jb")},

        // The pT of the hardest heavy particle.
        {.keys = {"ptheavy"},
         .values = [](const CutInput& event) { return pt_of_hardest(event, event.cuts.heavy_legs()); }},

        // The rapidity gap between the two hardest jets. It also asks for has_opposite_jets().
        {.keys = {"deltaeta"},
         .values = [](const CutInput& event) {
             const Reals y = rapidities_of_hardest_jets(event);
             return y.empty() ? Reals() : Reals{abs(y[0] - y[1])};
         }},

        // The lesser |rapidity| of the two hardest jets. It also asks for has_opposite_jets().
        {.keys = {"xetamin"},
         .values = [](const CutInput& event) {
             const Reals y = rapidities_of_hardest_jets(event);
             return y.empty() ? Reals() : Reals{min(abs(y[0]), abs(y[1]))};
         }},

        // The pT of each photon. It also asks for has_isolated_photons().
        {.keys = {"ptgmin"},
         .values = [](const CutInput& event) {
             Reals values;
             for (const LegIndex leg : event.legs('a')) values.push_back(transverse_momentum(event.momenta[leg]));
             return values;
         }},

        // The merging scales of CKKW-L.
        {.keys = {"ktdurham"},
         .values = [](const CutInput& event) { return durham_distances(event.cuts, event.momenta); }},
        {.keys = {"ptlund"},
         .values = [](const CutInput& event) { return lund_distances(event.cuts, event.momenta); }},
    });
    // clang-format on
    return table;
}

/// MadGraph's two cuts for vector-boson fusion also demand that the two hardest jets lie in opposite hemispheres.
Mask has_opposite_jets(const CutInput& event) {
    const CutSettings& settings = event.cuts.settings();
    if (settings.limit("deltaeta") == 0 && settings.limit("xetamin") == 0) return Mask(true);
    const Reals y = rapidities_of_hardest_jets(event);
    return y.empty() ? Mask(true) : y[0] * y[1] < 0;
}

Mask passes_cut(const NamedCut& cut, const CutInput& event) {
    const CutSettings& settings = event.cuts.settings();
    const std::optional<double> least = settings.minimum(cut.keys.minimum);
    const std::optional<double> greatest = settings.maximum(cut.keys.maximum);
    const bool is_veto = settings.is_veto(cut.keys.minimum);
    Mask passes(true);
    if (!least && !greatest) return passes;
    for (const Real& value : cut.values(event)) {
        const Mask above_minimum = least ? value >= parameter(*least) : Mask(true);
        const Mask below_maximum = greatest ? value <= parameter(*greatest) : Mask(true);
        passes = passes && (is_veto ? below_maximum || above_minimum : above_minimum && below_maximum);
    }
    return passes;
}

/// With cutuse, it is enough that one of the four hardest jets passes the cut on its place in the order of pT.
Mask passes_an_alternative(const CutInput& event) {
    const std::size_t jets = event.legs('j').size();
    Mask passes(jets == 0);
    for (std::size_t n = 1; n <= std::min(jets, most_ranked); ++n)
        passes = passes || passes_cut(cut_on_nth_hardest('j', n), event);
    return passes;
}

}  // namespace

const std::vector<CutShape>& cut_shapes() {
    static const std::vector<CutShape> shapes{{"dparameter", "ktdurham", 0.4},
                                              {"r0gamma", "ptgmin", 0.4},
                                              {"xn", "ptgmin", 1},
                                              {"epsgamma", "ptgmin", 1},
                                              {"cutuse", "cutuse", 0}};
    return shapes;
}

bool is_alternative(const CutSettings& settings, const std::string& name) {
    constexpr std::string_view pattern = "ptj1min";
    return name.size() == pattern.size() && name.starts_with("ptj") && settings.minimum("cutuse");
}

const std::vector<CutKeys>& named_cut_keys() {
    static const std::vector<CutKeys> keys = [] {
        std::vector<CutKeys> all(named_cuts().size());
        std::ranges::transform(named_cuts(), all.begin(), &NamedCut::keys);
        return all;
    }();
    return keys;
}

Mask passes_named_cuts(const Cuts& cuts, const Momenta& momenta) {
    const CutInput event{cuts, momenta};
    Mask passes = has_opposite_jets(event) && has_isolated_photons(cuts, momenta) && passes_cuts_by_pdg(cuts, momenta);
    for (const NamedCut& cut : named_cuts()) {
        if (!is_alternative(cuts.settings(), cut.keys.minimum)) passes = passes && passes_cut(cut, event);
    }
    return cuts.settings().minimum("cutuse") ? passes && passes_an_alternative(event) : passes;
}

std::optional<std::string> minimum_on_missing_objects(const CutSettings& settings, const FinalState& state) {
    for (const NamedCut& cut : named_cuts()) {
        if (cut.can_pass_minimum && settings.minimum(cut.keys.minimum) && !cut.can_pass_minimum(state))
            return cut.keys.minimum;
    }
    return std::nullopt;
}

}  // namespace hemera
