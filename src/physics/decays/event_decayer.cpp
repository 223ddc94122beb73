#include "physics/decays/event_decayer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/support/error.hpp"
#include "physics/setup/polarisation_frame.hpp"

namespace hemera {

namespace {

void require_decayable_mass(const DecayCatalogue& catalogue, int pdg, double mass) {
    constexpr double tolerance = 1e-4;
    const Particle& particle = catalogue.model().particle(pdg);
    const DecayChoice& choice = *catalogue.choice();
    const double pole = std::abs(particle.mass);
    const double window = choice.spinmode == SpinMode::full ? 0 : choice.bwcutoff.value() * particle.width;
    if (std::abs(mass - pole) <= window + tolerance * pole) return;
    throw InputError(
        "{} has a mass of {:.7g} GeV, but of {:.7g} GeV in the model of the decays. Set that mass in the model. If the "
        "particle has its width already, use the spin mode \"onshell\" and a bwcutoff that covers it.",
        particle.name, mass, pole);
}

std::size_t descendants_of(const DecayChain& chain) {
    std::size_t count = chain.products.size();
    for (const DecayChain& product : chain.products) count += descendants_of(product);
    return count;
}

}  // namespace

/// The work on one event.
class EventDecayer::EventWork {
  public:
    EventWork(const EventDecayer& decayer, Event& event, const Origin& origin)
        : decayer_(decayer), event_(event), origin_(origin), partonic_(event, decayer.hadron_energies_) {
        for (std::size_t place = 0; place < event.particles.size(); ++place) {
            const Event::Particle& particle = event.particles[place];
            if (particle.status != Event::outgoing || !decayer.catalogue_.decays(particle.pdg)) continue;
            require_decayable_mass(decayer.catalogue_, particle.pdg, partonic_.masses[place]);
            if (origin.places.empty()) parents_.push_back({place, partonic_.momenta[place], partonic_.masses[place]});
        }
    }

    /// Puts the legs on the model's mass shells, since a file may have masses for a shower, and few digits.
    ProductionSpins::Point point() {
        ProductionSpins::Point point{origin_.amplitude,
                                     event_.alpha_s > 0 ? event_.alpha_s : decayer_.model_.alpha_s()};
        point.momenta.reserve(origin_.places.size());
        double energy = 0;
        for (const std::size_t place : origin_.places) {
            point.helicities.at(point.momenta.size()) = event_.particles[place].helicity;
            point.momenta.push_back(with_mass(partonic_.momenta[place], pole_of(place)));
            if (event_.particles[place].status == Event::outgoing) energy += point.momenta.back().e;
        }
        if (event_.particles[origin_.places[1]].status == Event::incoming) {
            set_collision_energy(point.momenta[0], point.momenta[1], energy,
                                 {pole_of(origin_.places[0]), pole_of(origin_.places[1])});
        }
        enter_frame_of_helicities(point.momenta);
        return point;
    }

    void take_spins(ProductionSpins::Point& point) {
        if (point.joint.empty())
            throw InputError("the process has no amplitude for this event. Give the one that made it.");
        joint_ = std::move(point.joint);
        for (std::size_t leg = 0; leg < origin_.places.size(); ++leg)
            event_.particles[origin_.places[leg]].helicity = point.helicities.at(leg);
        const std::vector<LegIndex>& legs = decayer_.spins_.parents(origin_.amplitude);
        parents_.reserve(legs.size());
        for (const LegIndex leg : legs)
            parents_.push_back({origin_.places[leg], point.momenta[leg], pole_of(origin_.places[leg])});
    }

    /// Returns the factor on the event's weight.
    double decay(ChainDecay& steps, ItemRandom& random) {
        if (parents_.empty()) return 1;
        std::vector<int> pdgs;
        pdgs.reserve(parents_.size());
        for (const Parent& parent : parents_) pdgs.push_back(event_.particles[parent.place].pdg);
        const std::vector<const DecayChain*> chains = decayer_.catalogue_.draw(pdgs, random);
        if (decayer_.catalogue_.choice()->spinmode == SpinMode::full) give_widths(chains, random);

        const std::size_t first_product = event_.particles.size();
        std::size_t size = first_product;
        for (const DecayChain* chain : chains) size += descendants_of(*chain);
        event_.particles.reserve(size);
        if (joint_.empty()) joint_ = unpolarised(chains, random);
        steps.start(event_, joint_);
        for (std::size_t i = 0; i < parents_.size(); ++i) decay_parent(steps, parents_[i], *chains[i]);
        exempt_from_matching(first_product);
        return steps.overweight();
    }

  private:
    struct Parent {
        std::size_t place;
        /// The momentum and the mass with which the parent was produced, in the frame of the helicities.
        FourVector<double> momentum;
        double mass;
    };

    double pole_of(std::size_t place) const {
        return std::abs(decayer_.model_.particle(event_.particles[place].pdg).mass);
    }

    void enter_frame_of_helicities(std::vector<FourVector<double>>& momenta) {
        const LegSet legs = decayer_.frames_[origin_.amplitude];
        if (legs.empty()) return;
        FourVector<double> sum;
        for (const LegIndex leg : legs) sum += momenta[leg];
        helicity_frame_ = RestFrame(sum);
        for (FourVector<double>& momentum : momenta) momentum = helicity_frame_.into(momentum);
    }

    /// One of the joint states, all of which are equally likely.
    static SpinAmplitudes unpolarised(const std::vector<const DecayChain*>& chains, ItemRandom& random) {
        std::size_t states = 1;
        for (const DecayChain* chain : chains) states *= chain->mode->step().parent_states();
        SpinAmplitudes joint(states);
        joint[random.below(states)] = 1;
        return joint;
    }

    void give_widths(const std::vector<const DecayChain*>& chains, ItemRandom& random) {
        std::vector<ShiftedParent> shifted;
        shifted.reserve(parents_.size());
        for (std::size_t i = 0; i < parents_.size(); ++i) shifted.push_back({parents_[i].place, chains[i]->shape});
        shift_masses(partonic_, event_, shifted, random);
    }

    /// The parent decays with its new mass but its old velocity, for which its spin state is known. The products are
    /// then boosted to the new velocity.
    void decay_parent(ChainDecay& steps, const Parent& parent, const DecayChain& chain) {
        const double mass = partonic_.masses[parent.place];
        const FourVector<double> momentum = with_mass(parent.momentum * (mass / parent.mass), mass);
        const std::size_t first = event_.particles.size();
        steps.decay(event_, parent.place, chain, momentum, mass);
        const RestFrame produced(helicity_frame_.out_of(momentum), mass);
        const RestFrame shifted(partonic_.momenta[parent.place], mass);
        for (Event::Particle& product : std::span(event_.particles).subspan(first)) {
            const FourVector<double> at_rest = produced.into(helicity_frame_.out_of(product.momentum));
            product.momentum = partonic_.frame.out_of(shifted.out_of(at_rest));
        }
    }

    void exempt_from_matching(std::size_t first_product) {
        if (std::ranges::none_of(event_.particles, [](const Event::Particle& p) { return p.shower_scale > 0; })) return;
        for (Event::Particle& product : std::span(event_.particles).subspan(first_product)) {
            if (product.status == Event::outgoing) product.shower_scale = decayer_.collision_energy_;
        }
    }

    const EventDecayer& decayer_;
    Event& event_;
    const Origin& origin_;
    PartonicEvent partonic_;
    /// The frame of the helicities, as seen from the partons' rest frame.
    RestFrame helicity_frame_;
    std::vector<Parent> parents_;
    /// It is empty if the parents are unpolarised.
    SpinAmplitudes joint_;
};

EventDecayer::EventDecayer(const DecayCatalogue& catalogue, const Card& card, const Model& model,
                           const std::vector<const AmplitudeClass*>& classes, const WidthRules& widths,
                           ProductionSpins::Helicities helicities, const Beams& beams, Device& host)
    : catalogue_(catalogue),
      model_(model),
      spins_(model, classes, widths, helicities, catalogue, host),
      collision_energy_(beams.energies[0] + beams.energies[1]) {
    for (const AmplitudeClass* members : classes)
        frames_.push_back(members != nullptr ? polarisation_frame(card, model, members->front()) : LegSet());
    // The PDG codes of all hadrons and nuclei are above this.
    constexpr int greatest_elementary_code = 100;
    for (const std::size_t beam : {0, 1})
        hadron_energies_[beam] = std::abs(beams.pdgs[beam]) > greatest_elementary_code ? beams.energies[beam] : 0;
}

DecayOverweights EventDecayer::decay(std::span<Event> events, std::span<const Origin> origins, ItemRandom& random,
                                     const PlaceOf& place_of) const {
    // The work on a few events at a time stays in the cache.
    constexpr std::size_t events_at_once = 128;
    ChainDecay steps(random);
    DecayOverweights overweights;
    for (std::size_t first = 0; first < events.size(); first += events_at_once) {
        const std::size_t count = std::min(events_at_once, events.size() - first);
        overweights += decay_some(events.subspan(first, count), origins.subspan(first, count), steps, random,
                                  [&](std::size_t i) { return place_of(first + i); });
    }
    return overweights;
}

DecayOverweights EventDecayer::decay_some(std::span<Event> events, std::span<const Origin> origins, ChainDecay& steps,
                                          ItemRandom& random, const PlaceOf& place_of) const {
    std::vector<EventWork> works;
    works.reserve(events.size());
    std::vector<ProductionSpins::Point> points;
    points.reserve(events.size());
    DecayOverweights overweights;
    std::size_t i = 0;
    try {
        for (; i < events.size(); ++i) {
            EventWork& work = works.emplace_back(*this, events[i], origins[i]);
            if (!origins[i].places.empty()) points.push_back(work.point());
        }
        spins_.complete(points, random);
        auto point = points.begin();
        for (i = 0; i < events.size(); ++i) {
            if (!origins[i].places.empty()) works[i].take_spins(*point++);
            const double factor = works[i].decay(steps, random);
            events[i].weight *= factor;
            overweights += {factor > 1 ? 1U : 0U, factor - 1};
        }
    } catch (const InputError& error) {
        throw FutileWork("{}: {}", place_of(i), error.what());
    }
    return overweights;
}

std::vector<std::size_t> external_places(const Event& event) {
    std::vector<std::size_t> places;
    places.reserve(event.particles.size());
    for (const int status : {Event::incoming, Event::outgoing}) {
        for (std::size_t place = 0; place < event.particles.size(); ++place) {
            if (event.particles[place].status == status) places.push_back(place);
        }
    }
    return places;
}

void require_like_particle(const DecayCatalogue& catalogue, const Particle& parent) {
    const Particle& own = catalogue.model().particle(parent.pdg);
    if (own.spin != parent.spin || own.colour != parent.colour)
        throw InputError("{} has another spin or colour in the model of the decays. Give a model that fits.",
                         parent.name);
    require_decayable_mass(catalogue, parent.pdg, std::abs(parent.mass));
}

}  // namespace hemera
