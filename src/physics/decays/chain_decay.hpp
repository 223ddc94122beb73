// Carries out the chains of decays in one event, step by step, and adds their products to its record.
#pragma once

#include <span>

#include "core/support/item_random.hpp"
#include "io/events/event.hpp"
#include "physics/decays/decay_library.hpp"
#include "physics/decays/joint_spins.hpp"

namespace hemera {

/// An object serves one event after the other, on one thread.
class ChainDecay {
  public:
    explicit ChainDecay(ItemRandom& random) : random_(random) {}

    /// Starts on an event whose parents have this joint spin state.
    void start(const Event& event, const SpinAmplitudes& joint);
    /// Decays the first parent of the joint state, which is at that place in the record. The products are appended,
    /// with momenta in the frame of `momentum`, in which the helicities are defined.
    void decay(Event& event, std::size_t place, const DecayChain& chain, const FourVector<double>& momentum,
               double mass);
    /// The factor on the event's weight. It is 1 unless a decay was above its ceiling.
    double overweight() const { return overweight_; }

  private:
    /// Makes trials until one is accepted, and returns its place in the batch. Its amplitudes are left in
    /// `amplitudes_`.
    std::size_t accepted_trial(const DecayChain& chain, const FourVector<double>& momentum, double mass,
                               const SpinDensity& density);
    /// Draws the accepted trial's outcome, and passes the joint state on to the products.
    std::size_t collapse(const DecayStep& step, const SpinDensity& density);
    void add_products(Event& event, std::size_t place, const DecayChain& chain, std::size_t trial, std::size_t outcome);

    ItemRandom& random_;
    Batch batch_;
    SpinAmplitudes amplitudes_;
    SpinAmplitudes joint_;
    /// These two only keep their memory from one decay to the next.
    SpinAmplitudes next_joint_;
    std::vector<double> sums_;
    int last_colour_tag_ = 0;
    double overweight_ = 1;
};

}  // namespace hemera
