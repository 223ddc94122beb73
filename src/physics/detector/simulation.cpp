#include "physics/detector/simulation.hpp"

#include <algorithm>
#include <numbers>

#include "core/support/error.hpp"

namespace hemera {

namespace {

/// Draws the mode in which each particle is detected.
class ModeSampler {
  public:
    struct Option {
        DetectionMode mode;
        Mask is_taken{false};
    };
    struct Choice {
        const TrueParticle* particle;
        std::vector<Option> options{};
        Mask is_fake{false};
    };

    ModeSampler(const Detector& detector, const std::vector<TrueParticle>& particles, const ParticleRoles& roles,
                const RandomSource& random)
        : random_(random) {
        for (const TrueParticle& particle : particles) {
            Choice& choice = choices.emplace_back(Choice{&particle});
            for (DetectionMode& mode : detector.detection_modes(*particle.species, roles))
                choice.options.push_back({std::move(mode)});
        }
        // Drawing n fakes one after the other reaches each set of them in n! orders, so the weight is divided by that.
        for (std::size_t kind = 0; roles.fakes && kind < roles.fakes->size(); ++kind) {
            for (std::size_t count = 1; count <= (*roles.fakes)[kind]; ++count)
                weight *= force_fake(kind) / static_cast<double>(count);
        }
        for (Choice& choice : choices) {
            const Real genuine = probability_of_no_fake(choice);
            if (roles.fakes) {
                weight *= select(choice.is_fake, 1, genuine);
            } else {
                draw_fake(choice);
            }
            draw_genuine(choice);
        }
    }

    std::vector<Choice> choices;
    Real weight = 1;

  private:
    /// The options lie side by side on a line, each as long as its probability. `remaining` is the distance from the
    /// start of this option to the random point. It moves on to the next option.
    static Mask is_hit(Real& remaining, Real probability) {
        const Mask hit = remaining >= 0 && remaining < probability;
        remaining -= probability;
        return hit;
    }

    static Real rate_of(const Choice& choice, const Option& option) {
        return option.mode.fake != nullptr ? option.mode.probability(choice.particle->momentum) : 0;
    }

    static Real probability_of_no_fake(const Choice& choice) {
        Real rest = 1;
        for (const Option& option : choice.options) rest -= rate_of(choice, option);
        if (rest.is_constant() && rest.constant() < -1e-9) {
            throw InputError("{}: the rates at which {} makes fakes add up to {:.3g}. Keep their sum below 1.",
                             choice.options.back().mode.fake->rate->source().place, choice.particle->species->name,
                             1 - rest.constant());
        }
        return max(rest, 0);
    }

    /// Makes one more particle a fake of that kind, chosen in proportion to the rates. Returns the sum of the rates.
    Real force_fake(std::size_t kind) {
        struct Candidate {
            Choice* choice;
            Option* option;
            Real rate;
        };
        std::vector<Candidate> open;
        Real total = 0;
        for (Choice& choice : choices) {
            for (Option& option : choice.options) {
                if (option.mode.fake == nullptr || option.mode.kind != kind) continue;
                open.push_back({&choice, &option, select(choice.is_fake, 0, rate_of(choice, option))});
                total += open.back().rate;
            }
        }
        Real remaining = total * random_();
        for (auto& [choice, option, rate] : open) take_fake(*choice, *option, is_hit(remaining, rate));
        return total;
    }

    static void take_fake(Choice& choice, Option& option, Mask is_taken) {
        option.is_taken = option.is_taken || is_taken;
        choice.is_fake = choice.is_fake || is_taken;
    }

    void draw_fake(Choice& choice) {
        if (choice.options.back().mode.fake == nullptr) return;
        Real remaining = random_();
        for (Option& option : choice.options) take_fake(choice, option, is_hit(remaining, rate_of(choice, option)));
    }

    void draw_genuine(Choice& choice) {
        Real remaining = choice.options[0].mode.decays() ? random_() : 0;
        for (Option& option : choice.options) {
            if (option.mode.fake == nullptr)
                option.is_taken = is_hit(remaining, option.mode.branching) && !choice.is_fake;
        }
    }

    const RandomSource& random_;
};

void smear_met(RecoEvent& reco, const std::array<double, 3>& covariance, const RandomSource& random) {
    std::ranges::transform(covariance, reco.covariance.begin(), parameter);
    const auto [xx, yx, yy] = cholesky(reco.covariance);
    const Real uniform = random();
    const auto [first, second] = normal_numbers(uniform, random());
    reco.met += {0, xx * first, yx * first + yy * second, 0};
}

/// Gives the particles a further total pT, by a transverse boost.
void give_recoil(std::vector<TrueParticle>& particles, const Momentum& pt) {
    Momentum total;
    for (const TrueParticle& particle : particles) total += particle.momentum;
    const Momentum frame{sqrt(square(total.e) + pt.pt_squared()), pt.x, pt.y, 0};
    for (TrueParticle& particle : particles) particle.momentum = particle.momentum.boosted(frame, 1 / total.e);
}

/// A lone particle is at rest in the frame of the final state, so its helicity refers to the laboratory.
Momentum helicity_frame_of(const std::vector<TrueParticle>& particles) {
    Momentum total;
    for (const TrueParticle& particle : particles) total += particle.momentum;
    return particles.size() > 1 ? total : Momentum{1, 0, 0, 0};
}

/// Simulates one event, a step in each function.
class EventSimulation {
  public:
    EventSimulation(const Detector& detector, const RandomSource& random)
        : detector_(detector),
          random_(random),
          kinds_(detector.kinds().size()),
          seen_{.reco = {std::vector<std::vector<RecoObject>>(kinds_)},
                .candidates = std::vector<Real>(kinds_),
                .accepted = std::vector<Real>(kinds_)},
          radiated_(kinds_),
          shifts_(kinds_) {}

    SimulatedEvent run(std::vector<TrueParticle> particles, const ParticleRoles& roles) && {
        const Momentum radiated_pt = radiate(particles, roles);
        if (const std::optional<Spectrum>& recoil = detector_.met().recoil) {
            const Real size = recoil->quantile(random_());
            const Real azimuth = 2 * std::numbers::pi * random_();
            give_recoil(particles, Momentum{0, size * cos(azimuth), size * sin(azimuth), 0} - radiated_pt);
        }
        if (detector_.has_polarised_taus()) helicity_frame_ = helicity_frame_of(particles);
        const ModeSampler sampler(detector_, particles, roles, random_);
        seen_.weight = sampler.weight;
        for (const auto& [particle, options, is_fake] : sampler.choices) {
            for (const auto& [mode, is_taken] : options) {
                if (!is_taken.is(false)) detect(*particle, mode, is_taken);
            }
        }
        for (std::size_t kind = 0; kind < kinds_; ++kind)
            std::ranges::copy(radiated_[kind], std::back_inserter(seen_.reco.objects[kind]));
        detector_.mark_accepted(seen_.reco);
        for (std::size_t kind = 0; kind < kinds_; ++kind) account_for(kind);
        if (detector_.met().covariance) smear_met(seen_.reco, *detector_.met().covariance, random_);
        seen_.is_selected = detector_.sort_and_select(seen_.reco);
        return std::move(seen_);
    }

  private:
    /// What an object adds to MET is known only after the cuts, so both possibilities are kept.
    struct MetShift {
        Momentum if_accepted;
        Momentum if_rejected;
    };

    /// Draws the radiated objects, and returns the total momentum of those that pass their `select`.
    Momentum radiate(const std::vector<TrueParticle>& particles, const ParticleRoles& roles) {
        std::vector<std::size_t> of_kind(kinds_);
        for (const TrueParticle& particle : particles) {
            if (const auto role = roles.kinds.find(particle.species->pdg); role != roles.kinds.end())
                ++of_kind[role->second];
        }
        Momentum total;
        for (std::size_t index = 0; index < kinds_; ++index) {
            const ObjectKind& kind = detector_.kinds()[index];
            if (kind.radiation)
                radiated_[index] =
                    kind.radiation->draw(kind, detector_.radiation_needed(index, of_kind[index]), random_);
            for (RecoObject& object : radiated_[index]) {
                object.is_present = kind.passes_cuts(object);
                total += select(object.is_present, object.momentum, Momentum());
            }
        }
        return total;
    }

    void detect(const TrueParticle& particle, const DetectionMode& mode, Mask is_taken) {
        const TauSpin spin = helicity_frame_ ? TauSpin{particle.helicity, *helicity_frame_} : TauSpin();
        auto [object, invisible, weight, efficiency, decay] =
            mode.draw(particle.momentum, particle.mass, random_, spin);
        seen_.weight *= select(is_taken, weight, 1);
        if (!mode.is_object()) {
            seen_.reco.met += select(is_taken, invisible, Momentum());
            seen_.has_recoil = seen_.has_recoil || (is_taken && Mask(!mode.is_invisible));
            return;
        }
        object.is_present = object.is_present && is_taken;
        if (mode.object_kind->efficiency) object.is_present = object.is_present && random_() < efficiency;
        seen_.reco.objects[mode.kind].push_back(object);
        seen_.candidates[mode.kind] += select(is_taken, 1, 0);
        const MetModel& met = detector_.met();
        shifts_[mode.kind].push_back(
            {.if_accepted = met.kind == MetModel::Kind::invisible ? invisible : particle.momentum - object.momentum,
             .if_rejected = select(is_taken, met.includes_lost ? particle.momentum : invisible, Momentum())});
    }

    /// Adds a kind's objects to MET and to the counts, once it is known which of them are accepted.
    void account_for(std::size_t kind) {
        const std::vector<RecoObject>& objects = seen_.reco.objects[kind];
        const std::size_t hardest = detector_.kinds()[kind].hardest;
        auto object = objects.begin();
        for (const auto& [accepted, rejected] : shifts_[kind]) {
            seen_.reco.met += select(object->is_present, accepted, rejected);
            seen_.accepted[kind] += select(object->is_present, 1, 0);
            if (objects.size() > hardest) {
                Real harder = 0;
                for (const RecoObject& other : objects)
                    harder +=
                        select(other.is_present && other.momentum.pt_squared() > object->momentum.pt_squared(), 1, 0);
                seen_.is_beyond_weights =
                    seen_.is_beyond_weights || (object->is_present && harder >= static_cast<double>(hardest));
            }
            ++object;
        }
        for (const RecoObject& radiated : radiated_[kind])
            seen_.is_beyond_weights = seen_.is_beyond_weights || (radiated.is_present && !object++->is_present);
    }

    const Detector& detector_;
    const RandomSource& random_;
    std::size_t kinds_;
    SimulatedEvent seen_;
    /// This is absent if taus decay unpolarised.
    std::optional<Momentum> helicity_frame_;
    /// The next two lists are indexed by kind. `shifts_` has an entry for each object that comes from a particle.
    std::vector<std::vector<RecoObject>> radiated_;
    std::vector<std::vector<MetShift>> shifts_;
};

}  // namespace

SimulatedEvent simulate_detector(const Detector& detector, const std::vector<TrueParticle>& particles,
                                 const ParticleRoles& roles, const RandomSource& random) {
    return EventSimulation(detector, random).run(particles, roles);
}

std::size_t random_numbers_to_simulate(const Detector& detector, const std::vector<TrueParticle>& particles,
                                       const ParticleRoles& roles) {
    constexpr std::size_t of_decay_and_labels = 10;
    constexpr std::size_t of_met_and_recoil = 4;
    std::size_t count = of_met_and_recoil;
    for (const ObjectKind& kind : detector.kinds())
        count += ParticleRoles::most_fakes + (kind.radiation ? kind.radiation->random_numbers() : 0);
    for (const TrueParticle& particle : particles) {
        for (const DetectionMode& mode : detector.detection_modes(*particle.species, roles)) {
            count += of_decay_and_labels + (mode.transfer ? mode.transfer->random_numbers() : 0);
            if (mode.is_object() && mode.object_kind->angular_resolution) count += 2;
            if (mode.decays() && detector.has_polarised_taus()) ++count;
        }
    }
    return count;
}

}  // namespace hemera
