// Integrates a card's whole process, which is the sum over its classes of subprocesses.
#pragma once

#include "numerics/integrate/trials.hpp"
#include "physics/cross_section/cross_section.hpp"

namespace hemera {

/// The integrands of a setup. The constructor traces and loads them, and defines the tasks that integrate and unweight.
class ProcessIntegrator {
  public:
    /// Samples each class in the way that suits it. The host fits the learned samplers.
    ProcessIntegrator(const Setup& setup, Precision precision, Dispatcher& dispatcher, Device& host,
                      Reporter& reporter);
    /// Samples by diagrams, and weighs each point by the acceptance. Objects that share a dispatcher need different
    /// names, since their tasks are named after them.
    ProcessIntegrator(const Setup& setup, Precision precision, Dispatcher& dispatcher, Reporter& reporter,
                      const Acceptance& acceptance, const std::string& name);
    ProcessIntegrator(const ProcessIntegrator&) = delete;
    ProcessIntegrator& operator=(const ProcessIntegrator&) = delete;

    const std::vector<std::unique_ptr<CrossSection>>& parts() const { return parts_; }
    const TalliedIntegrands& tallies() const { return tallies_; }
    void set_observer(PassObserver* observer) { tallies_.set_observer(observer); }

    /// Integrates with VEGAS or on the regular grid, as the card says. It throws if the total is zero, and warns of
    /// each part that is zero.
    Integral integrate(const IntegrationGoal& goal) const;

  private:
    /// Makes the integrand of the class at that place in Setup::classes.
    using MakePart = std::function<std::unique_ptr<CrossSection>(std::size_t)>;

    ProcessIntegrator(const Setup& setup, Precision precision, Dispatcher& dispatcher, Reporter& reporter,
                      const MakePart& make_part, std::string name);

    static MakePart best_parts(const Setup& setup, Dispatcher& dispatcher, Device& host);
    Integrands build(Precision precision, const MakePart& make_part);
    void warn_of_empty_parts(const Integral& integral) const;

    const Setup& setup_;
    Dispatcher& dispatcher_;
    Reporter& reporter_;
    std::vector<std::unique_ptr<CrossSection>> parts_;
    TalliedIntegrands tallies_;
};

/// The seed, accuracy and number of events that a card asks for.
IntegrationGoal goal_of(const Card& card);

}  // namespace hemera
