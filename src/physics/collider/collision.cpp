#include "physics/collider/collision.hpp"

namespace hemera {

CollisionSampler::CollisionSampler(const Collider& collider, const Cuts& cuts,
                                   const std::vector<ChannelGroup>& channels, std::unique_ptr<PhaseSpace> phase_space,
                                   bool mirrored)
    : collider_(collider),
      cuts_(cuts),
      phase_space_(std::move(phase_space)),
      group_sizes_(phase_space_->group_sizes()),
      orientations_(mirrored ? 2 : 1),
      beam_sampler_(collider.energy.is_given ? std::make_optional<BeamSampler>(collider, cuts.state(), channels)
                                             : std::nullopt),
      samples_energy_(collider.energy.is_sampled() && !cuts.state().outgoing().is_single()),
      sampler_(group_sizes_.size(), (beam_sampler_ ? beam_sampler_->dimensions() : 0) + (samples_energy_ ? 1 : 0) +
                                        (collider.energy.is_sampled() ? 1 : 0) + phase_space_->dimensions() + 1) {
    std::vector<double> table;
    double first = 0;
    for (const std::size_t size : group_sizes_) {
        table.insert(table.end(), {first, static_cast<double>(size)});
        first += table.back();
    }
    groups_ = std::make_shared<const std::vector<double>>(std::move(table));
}

CollisionSampler::Collision CollisionSampler::trace() const {
    const Sampler::Sample sample = sampler_.trace(extra_numbers);
    const Real azimuth_unit = sample.extras[0];
    const Real flavour_unit = sample.extras[1];
    auto next_unit = sample.units.begin();
    std::optional<BeamSampler::Point> beams;
    if (beam_sampler_) {
        beams = beam_sampler_->trace(sample.units);
        next_unit += static_cast<std::ptrdiff_t>(beam_sampler_->dimensions());
    }
    const Real energy_unit = samples_energy_ ? *next_unit++ : (beams ? beams->s : 0);
    const Real rapidity_unit = collider_.energy.is_sampled() ? *next_unit++ : 0.5;
    const std::span<const Real> units(next_unit, sample.units.end());

    const Integer group = to_integer(2 * sample.channel);
    const Real size = gather(groups_, group, 1);
    const Real choices = size * static_cast<double>(orientations_);
    const Real choice = min(floor(units.back() * choices), choices - 1);
    const Mask swapped = orientations_ > 1 ? choice >= size : Mask(false);
    const Real within_group = choice - select(swapped, size, 0);
    const Real channel = gather(groups_, group) + within_group;
    PhaseSpace::Point point = phase_space_->generate(channel, energy_unit, units, azimuth_unit);

    // The rapidity is uniform between ln(tau) / 2 and -ln(tau) / 2.
    const Real tau = point.s * parameter(std::pow(collider_.energy.greatest, -2));
    Real exp_rapidity = exp((0.5 - rapidity_unit) * log(tau) * select(point.reversed, -1, 1));
    const Real orientation = select(swapped, -1, 1);
    if (beams) {
        exp_rapidity = beam_sampler_.value().exp_rapidity(*beams, point.momenta);
        point.valid = point.valid && beams->valid;
    } else if (collider_.boost != 1) {
        exp_rapidity *= select(swapped, parameter(1 / collider_.boost), parameter(collider_.boost));
    }
    Momenta laboratory;
    for (const Momentum& p : point.momenta)
        laboratory.push_back(collider_.moves() ? in_laboratory(p, exp_rapidity, orientation) : p);
    const Mask passes = cuts_.pass(laboratory);
    return {.partonic = std::move(point.momenta),
            .laboratory = std::move(laboratory),
            .exp_rapidity = exp_rapidity,
            .orientation = orientation,
            .flavour_unit = flavour_unit,
            .passes = point.valid && passes,
            .beams = beams ? std::vector{beams->state} : std::vector<BeamState>()};
}

Real CollisionSampler::volume(const Momenta& partonic) const {
    const Real volume = static_cast<double>(orientations_) / phase_space_->density(partonic, sampler_.weight_table());
    if (!collider_.energy.is_sampled()) return volume;
    // The measure is dx1 dx2 / (x1 x2) = ds_hat dy / s_hat, and y has the range ln(s / s_hat).
    const Real s = square(partonic[0].e + partonic[1].e);
    return volume * log(parameter(std::pow(collider_.energy.greatest, 2)) / s) / s;
}

}  // namespace hemera
