#include "physics/decays/chain_decay.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/support/error.hpp"

namespace hemera {

namespace {

/// Turns the colour lines of a decay into an event's tags. The parent's lines keep their tags, and others get new ones.
class ColourTags {
  public:
    ColourTags(const LegLabel& label, const Event::Particle& parent, int& last_tag) : last_tag_(last_tag) {
        if ((label.colour == 0) != (parent.colours[0] == 0) || (label.anticolour == 0) != (parent.colours[1] == 0))
            throw InputError("the colour tags of the particle {} are not those of its colour. Repair them.",
                             parent.pdg);
        tags_.at(std::abs(label.colour)) = std::abs(parent.colours[0]);
        tags_.at(std::abs(label.anticolour)) = std::abs(parent.colours[1]);
    }

    int of(int line) {
        int& tag = tags_.at(std::abs(line));
        if (line != 0 && tag == 0) tag = ++last_tag_;
        return line < 0 ? -tag : tag;
    }

  private:
    /// No leg has more than two lines, and they are numbered from 1.
    std::array<int, 2 * (DecayStep::most_products + 1) + 1> tags_{};
    int& last_tag_;
};

}  // namespace

void ChainDecay::start(const Event& event, const SpinAmplitudes& joint) {
    constexpr int customary_start_of_tags = 500;
    joint_ = joint;
    overweight_ = 1;
    last_colour_tag_ = customary_start_of_tags;
    for (const Event::Particle& particle : event.particles)
        last_colour_tag_ = std::max({last_colour_tag_, std::abs(particle.colours[0]), std::abs(particle.colours[1])});
}

void ChainDecay::decay(Event& event, std::size_t place, const DecayChain& chain, const FourVector<double>& momentum,
                       double mass) {
    const DecayStep& step = chain.mode->step();
    const SpinDensity density(joint_, step.parent_states());
    const std::size_t trial = accepted_trial(chain, momentum, mass, density);
    const std::size_t first = event.particles.size();
    add_products(event, place, chain, trial, collapse(step, density));
    for (std::size_t i = 0; i < chain.products.size(); ++i) {
        if (chain.products[i].mode == nullptr) continue;
        const Event::Particle product = event.particles[first + i];
        decay(event, first + i, chain.products[i], product.momentum, product.mass);
    }
}

std::size_t ChainDecay::accepted_trial(const DecayChain& chain, const FourVector<double>& momentum, double mass,
                                       const SpinDensity& density) {
    // Near a threshold the table's ceiling is far too high. So after many failures it follows the weights that were
    // seen.
    constexpr std::size_t calls_per_review = 512;
    constexpr double margin = 2;
    constexpr std::size_t most_calls = 1 << 20;
    const DecayStep& step = chain.mode->step();
    double ceiling = chain.mode->ceiling_at(mass);
    double greatest = 0;
    for (std::size_t call = 1; call <= most_calls; ++call) {
        chain.mode->run_trials(batch_, momentum, mass, [&](std::size_t, std::size_t) { return random_(); });
        for (std::size_t trial = 0; trial < batch_.size(); ++trial) {
            if (batch_[step.columns().weight][trial] == 0) continue;
            step.read_amplitudes(batch_, trial, amplitudes_);
            const double weight = batch_[step.columns().weight][trial] * density.weight_of(amplitudes_);
            greatest = std::max(greatest, weight);
            if (ceiling == 0 || !(weight > random_() * ceiling)) continue;
            overweight_ *= std::max(weight / ceiling, 1.0);
            return trial;
        }
        if (call % calls_per_review == 0 && (ceiling == 0 || margin * greatest < ceiling)) ceiling = margin * greatest;
    }
    throw InputError("no decay of {} was found at a mass of {:.6g} GeV. Check the decays' cuts and bwcutoff.",
                     chain.particle->name, mass);
}

std::size_t ChainDecay::collapse(const DecayStep& step, const SpinDensity& density) {
    const std::size_t size = step.parent_states() * step.unstable_states();
    const auto of_outcome = [&](std::size_t outcome) { return std::span(amplitudes_).subspan(outcome * size, size); };
    sums_.resize(step.outcomes());
    double sum = 0;
    for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] = sum += std::max(density.weight_of(of_outcome(i)), 0.0);
    const auto outcome = static_cast<std::size_t>(std::ranges::lower_bound(sums_, random_() * sum) - sums_.begin());
    find_state_after_decay(joint_, step.parent_states(), of_outcome(outcome), next_joint_);
    joint_.swap(next_joint_);
    return outcome;
}

void ChainDecay::add_products(Event& event, std::size_t place, const DecayChain& chain, std::size_t trial,
                              std::size_t outcome) {
    const DecayStep& step = chain.mode->step();
    std::array<LegLabel, DecayStep::most_products + 1> labels{};
    step.label(batch_, trial, outcome, random_(), labels);
    Event::Particle& parent = event.particles[place];
    parent.status = Event::resonance;
    parent.helicity = Event::Particle().helicity;
    ColourTags tags(labels[0], parent, last_colour_tag_);
    const int mother = static_cast<int>(place) + 1;
    for (std::size_t leg = 1; const DecayChain& product : chain.products) {
        event.particles.push_back({.pdg = product.particle->pdg,
                                   .mothers = {mother, mother},
                                   .colours = {tags.of(labels[leg].colour), tags.of(labels[leg].anticolour)},
                                   .momentum = momentum_in(batch_, step.columns().momenta, leg, trial),
                                   .mass = batch_[step.columns().masses[leg]][trial],
                                   .helicity = labels[leg].helicity});
        ++leg;
    }
}

}  // namespace hemera
