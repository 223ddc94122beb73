#include "physics/phasespace/multi_channel.hpp"

#include <numbers>

#include "physics/phasespace/channel_density.hpp"
#include "physics/phasespace/mappings.hpp"

namespace hemera {

namespace {

constexpr double full_circle = 2 * std::numbers::pi;

/// Gives candidates[index] in each point, or `otherwise` where the index is none of theirs. Traced values have no
/// addresses, so this compares the index with every place.
template <class Value>
Value pick(Real index, const std::vector<Value>& candidates, Value otherwise) {
    for (std::size_t i = 0; i < candidates.size(); ++i)
        otherwise = select(equal(index, static_cast<double>(i)), candidates[i], otherwise);
    return otherwise;
}

/// Gives candidates[index] in each point, for an index that is always valid.
template <class Value>
Value pick(Real index, const std::vector<Value>& candidates) {
    HEMERA_EXPECT(!candidates.empty());
    return pick(index, candidates, candidates[0]);
}

/// All that is needed to sample the angles of one split.
struct SplitInputs {
    struct Masses {
        Real parent;
        Real first;
        Real second;
    };

    Momentum parent;
    /// The momentum of the beam or the t-channel propagator that arrives at this split.
    Momentum incoming;
    Masses masses;
    /// The regulator is zero if the split has no t-channel propagator.
    ExchangeMapping::Pole pole;
    Real polar_unit;
    Real azimuth_unit;
    /// Both ends are zero if the split has no pT window.
    PtWindowMapping::Window pt;
};

struct SplitMomenta {
    Momentum first;
    Momentum second;
    /// The momentum of the t-channel propagator between the parts. It is the incoming one if the second part splits.
    Momentum exchanged;
};

SplitMomenta sample_split(const SplitInputs& in) {
    const Real first_squared = square(in.masses.first);
    const TwoBody split(square(in.masses.parent), first_squared, square(in.masses.second));
    const Mask is_exchange = in.pole.regulator > 0;
    const Real along_pole =
        ExchangeMapping(split, in.parent, in.incoming, first_squared, in.pole).sample(in.polar_unit);
    const Real in_full_range = select(is_exchange, along_pole, in.polar_unit);
    const Real in_window = PtWindowMapping(split, in.pt).sample(in.polar_unit);
    const Real c = select(in.pt.greatest > 0, in_window, in_full_range);
    // A decay's angle is measured from the parent's line of flight, so that it sets how the parts share the energy. In
    // the parent's rest frame, a momentum that is at rest in the partonic frame points along that line.
    const Momentum axis = select(is_exchange, in.incoming, Momentum{1, 0, 0, 0});
    const Momentum first = first_of_split(split, in.parent, axis, c, full_circle * in.azimuth_unit);
    return {first, in.parent - first, in.incoming - first};
}

std::vector<Channel> all_channels_of(const std::vector<ChannelGroup>& groups) {
    std::vector<Channel> channels;
    for (const ChannelGroup& group : groups) channels.insert(channels.end(), group.begin(), group.end());
    return channels;
}

}  // namespace

MultiChannel::MultiChannel(const std::vector<ChannelGroup>& groups, const Cuts& cuts, Energy energy)
    : state_(cuts.state()),
      energy_(energy),
      incoming_masses_(state_.masses_of(LegSet::below(state_.incoming))),
      channels_(all_channels_of(groups)),
      splits_(channels_.at(0).splits.size()),
      table_(channels_, state_) {
    for (const ChannelGroup& group : groups) group_sizes_.push_back(group.size());
    for (const Channel& channel : channels_) {
        for (const Split& split : channel.splits) {
            has_resonance_ = has_resonance_ || split.mass.width > 0;
            has_pt_window_ = has_pt_window_ || split.pt_window;
        }
    }
}

PhaseSpace::Point MultiChannel::generate(Real channel, Real energy_unit, std::span<const Real> units,
                                         Real azimuth_unit) const {
    HEMERA_EXPECT(units.size() >= dimensions());
    if (splits_ == 0) return single_particle();
    const ChannelTable::Row row(table_, channel);
    Point point{.s = 0, .momenta = {}, .valid = Mask(true), .reversed = row.of_channel(&ChannelRecord::reversed) > 0};
    const Reals masses = sample_masses(row, energy_unit, units.first(splits_ - 1), point);
    const Momenta parts = sample_angles(row, masses, units.subspan(splits_ - 1), point);

    // The first split has stayed in the x-z plane, so that VEGAS sees the later azimuths relative to that plane.
    const Real cosine = cos(full_circle * azimuth_unit);
    const Real sine = sin(full_circle * azimuth_unit);
    // Only incoming particles of equal mass have reversed channels, so a rotation by pi around x swaps them.
    const Real flip = select(point.reversed, -1, 1);
    for (std::size_t outgoing = 0; outgoing <= splits_; ++outgoing) {
        const Momentum p = pick(row.part_of_outgoing(outgoing), parts);
        point.momenta.push_back({p.e, cosine * p.x - sine * p.y, flip * (sine * p.x + cosine * p.y), flip * p.z});
    }
    return point;
}

PhaseSpace::Point MultiChannel::single_particle() const {
    const Real mass = parameter(state_.legs.back().mass);
    Momenta momenta = incoming_momenta(square(mass), incoming_masses_);
    momenta.push_back({mass, 0, 0, 0});
    return {.s = square(mass), .momenta = momenta, .valid = Mask(true), .reversed = Mask(false)};
}

Reals MultiChannel::sample_masses(const ChannelTable::Row& row, Real energy_unit, std::span<const Real> units,
                                  Point& point) const {
    Subroutine sample_mass([](const MassMapping& mapping, Real unit) { return mapping.sample(unit); });
    const auto mapping_of = [&](SplitIndex split, Real greatest) {
        return MassMapping{row.of_split(split, &SplitRecord::least), greatest,
                           row.of_split(split, &SplitRecord::centre),
                           has_resonance_ ? row.of_split(split, &SplitRecord::width) : 0};
    };
    const SplitIndex root(0);
    if (energy_.is_sampled()) {
        point.s = sample_mass(mapping_of(root, row.of_split(root, &SplitRecord::greatest)), energy_unit);
    } else {
        point.s = energy_.is_given ? energy_unit : parameter(energy_.greatest * energy_.greatest);
    }
    point.momenta = incoming_momenta(point.s, incoming_masses_);

    Reals masses{sqrt(point.s)};
    for (const Real& unit : units) {
        const SplitIndex split(masses.size());
        const auto field = [&](double SplitRecord::* name) { return row.of_split(split, name); };
        const Real parent = pick(field(&SplitRecord::parent_split), masses);
        const Real least_sibling = field(&SplitRecord::least_sibling_mass);
        const Real sibling = pick(field(&SplitRecord::sibling_split), masses, least_sibling);
        const Real room = square(max(parent - sibling, 0));
        const MassMapping mapping = mapping_of(split, min(room, field(&SplitRecord::greatest)));
        point.valid = point.valid && mapping.greatest > mapping.least;
        masses.push_back(sqrt(sample_mass(mapping, unit)));
    }
    return masses;
}

Momenta MultiChannel::sample_angles(const ChannelTable::Row& row, const Reals& masses, std::span<const Real> units,
                                    Point& point) const {
    Subroutine sample(sample_split);
    Momenta parts;
    Momenta exchanged;
    auto unit = units.begin();
    for (const SplitIndex split : SplitIndex::below(splits_)) {
        const auto field = [&](double SplitRecord::* name) { return row.of_split(split, name); };
        const auto mass_of_part = [&](double SplitRecord::* own_split, double SplitRecord::* leg_mass) {
            const Real index = field(own_split);
            return pick(index, masses, field(leg_mass));
        };
        const bool is_root = split == SplitIndex(0);
        SplitInputs in{.parent = is_root ? Momentum{masses[0], 0, 0, 0} : pick(field(&SplitRecord::part), parts),
                       .incoming = is_root ? point.momenta[0] : pick(field(&SplitRecord::parent_split), exchanged),
                       .masses = {masses[split], mass_of_part(&SplitRecord::first_split, &SplitRecord::first_leg_mass),
                                  mass_of_part(&SplitRecord::second_split, &SplitRecord::second_leg_mass)},
                       .pole = {field(&SplitRecord::exchange_mass_squared), field(&SplitRecord::regulator)},
                       .polar_unit = *unit++,
                       .azimuth_unit = is_root ? 0 : *unit++,
                       .pt = {0, 0}};
        if (is_root && has_pt_window_) {
            in.pt = {row.of_channel(&ChannelRecord::least_pt), row.of_channel(&ChannelRecord::greatest_pt)};
            const TwoBody decay(point.s, square(in.masses.first), square(in.masses.second));
            point.valid = point.valid && decay.momentum > in.pt.least;
        }
        const SplitMomenta out = sample(in);
        parts.insert(parts.end(), {out.first, out.second});
        exchanged.push_back(out.exchanged);
    }
    return parts;
}

Real MultiChannel::density(const Momenta& momenta, const jit::Table& group_weights) const {
    // The phase space of one particle is 2 pi delta(s - m^2).
    if (splits_ == 0) return 1 / full_circle;
    const double rounding_error = 1e-13 * energy_.greatest * energy_.greatest;
    DensityFactors factors(momenta, state_, channels_[0].is_partial ? rounding_error : 0);

    // Even the sums are subroutines, so that thousands of channels add only calls to the kernel, and no code.
    Subroutine add_channel([](Real sum, const Reals& own_factors) {
        Real product = 1;
        for (const Real& factor : own_factors) product *= factor;
        return sum + product;
    });
    Subroutine add_group([&](Real total, Real sum_of_channels, Real inverse_size, Real group) {
        const Real mean = sum_of_channels * inverse_size;
        return total + mean * gather(group_weights, to_integer(group));
    });
    Real total = 0;
    ChannelIndex channel;
    for (std::size_t group = 0; group < group_sizes_.size(); ++group) {
        Real sum = 0;
        for (std::size_t i = 0; i < group_sizes_[group]; ++i, ++channel)
            sum = add_channel(sum, factors.of(channels_[channel], energy_));
        const Real inverse_size = parameter(1.0 / static_cast<double>(group_sizes_[group]));
        total = add_group(total, sum, inverse_size, parameter(static_cast<double>(group)));
    }
    return total;
}

}  // namespace hemera
