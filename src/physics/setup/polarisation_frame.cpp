#include "physics/setup/polarisation_frame.hpp"

#include <algorithm>
#include <utility>

#include "core/support/error.hpp"
#include "physics/kinematics/collider_variables.hpp"

namespace hemera {

namespace {

Momenta boosted_to_rest(LegSet frame, const Momenta& momenta) {
    const Momentum system = sum_of(momenta, frame);
    const Real inverse_mass = 1 / invariant_mass(system);
    Momenta boosted;
    for (const Momentum& p : momenta) boosted.push_back(p.boosted(system.reversed(), inverse_mass));
    return boosted;
}

class BoostedMatrixElement final : public MatrixElement {
  public:
    BoostedMatrixElement(LegSet frame, std::unique_ptr<MatrixElement> inner)
        : frame_(frame), inner_(std::move(inner)) {}

    Kernels kernels(const AmplitudeColumns& columns, Precision precision, std::size_t inline_limit) const override {
        AmplitudeColumns boosted = columns;
        boosted.momenta = boosted.in_use.columns(Momenta(columns.momenta.size() / 4));
        jit::Kernel boost = jit::trace([&] { boosted.momenta.write(boosted_to_rest(frame_, columns.momenta.read())); });
        boost.condition = columns.wanted;
        Kernels all = inner_->kernels(boosted, precision, inline_limit);
        all.operations += boost.operations;
        all.kernels.insert(all.kernels.begin(), std::move(boost));
        return all;
    }

  private:
    LegSet frame_;
    std::unique_ptr<MatrixElement> inner_;
};

/// A helicity is the spin along the momentum, so a particle at rest has none. `next` counts the legs so far.
LegSet require_moving(const Branch& branch, LegSet frame, const Model& model, std::size_t& next) {
    LegSet legs = branch.products.empty() ? LegSet::of(LegIndex(next++)) : LegSet();
    for (const Branch& product : branch.products) legs |= require_moving(product, frame, model, next);
    if (legs == frame && branch.polarisation.is_set())
        throw InputError("me_frame is the rest frame of the polarised {}, which has no helicity there. Add other legs.",
                         model.particle(branch.pdg).name);
    return legs;
}

}  // namespace

LegSet polarisation_frame(const Card& card, const Model& model, const Subprocess& subprocess) {
    if (card.me_frame.empty() || !subprocess.is_polarised()) return {};
    const std::vector<int> legs = subprocess.legs();
    LegSet frame;
    // As in MadGraph, a subprocess with fewer legs takes those that it has.
    for (const int number : card.me_frame) {
        if (number <= std::ssize(legs)) frame.insert(LegIndex(static_cast<std::size_t>(number - 1)));
    }
    const LegSet incoming = LegSet::below(subprocess.incoming.size());
    if (frame == incoming || frame == LegSet::below(legs.size()) - incoming) return {};
    at_place(card.place_of("model.me_frame"), [&] {
        if (frame.empty() || (frame.is_single() && model.particle(legs[frame.first()]).mass == 0))
            throw InputError("me_frame gives {} no rest frame. List legs that have a mass together, counted from 1.",
                             subprocess.name(model));
        std::size_t next = incoming.size();
        for (const Branch& branch : subprocess.outgoing) require_moving(branch, frame, model, next);
    });
    return frame;
}

std::unique_ptr<MatrixElement> in_rest_frame_of(LegSet frame, std::unique_ptr<MatrixElement> inner) {
    return std::make_unique<BoostedMatrixElement>(frame, std::move(inner));
}

}  // namespace hemera
