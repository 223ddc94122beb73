// Evaluates squared matrix elements at the caller's momenta. Bad input throws std::invalid_argument, whose message
// gives the cause and a remedy.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hemera/hardware.hpp"

namespace hemera {

struct ProcessOptions {
    /// The model: "sm", "sm-full", "heft" or the path of a UFO folder, which may end in "-RESTRICTION".
    std::string model = "sm";
    /// The path of a parameter card in the SLHA format. If this is empty, the model's own values are used.
    std::string param_card{};
    /// The rule for which propagators have a width: "all", "madevent" or "stable".
    std::string widths = "stable";
    /// Values of the model's parameters, which override those of the parameter card.
    std::map<std::string, double> parameters{};
    Hardware hardware{};
};

/// A view of the caller's events.
struct Events {
    /// E, px, py and pz in GeV for each particle of the first event, then for those of the second, and so on. The
    /// incoming particles come first. All momenta have their physical sign, so every energy is positive.
    std::span<const double> momenta;
    /// The particles' PDG codes in the order of the momenta, either once for all events or for each event. If this is
    /// empty, the order is that of the process.
    std::span<const int> particles{};
    /// The strong coupling of each event. If this is empty, the model's value is used.
    std::span<const double> alpha_s{};
};

/// |M|^2 divided into parts that add up to it, such as helicity configurations or colour flows.
struct Breakdown {
    /// The label of each part. It lists each particle's helicity, or else each particle's colour and anticolour line.
    std::vector<std::vector<int>> labels;
    /// The values of all parts for the first event, then for the second, and so on.
    std::vector<double> values;
};

/// The squared matrix element of a process in MadGraph's syntax. Any number of threads may use one Process at once.
class HEMERA_EXPORT Process {
  public:
    /// A callback gets either the values or the exception. It runs on a thread of the Process, and must neither throw
    /// nor destroy the Process.
    using Callback = std::function<void(std::vector<double> values, std::exception_ptr failure)>;

    explicit Process(const std::string& process, const ProcessOptions& options = {});
    /// Waits until all submitted evaluations are done.
    ~Process();
    Process(Process&& other) noexcept;
    Process& operator=(Process&& other) noexcept;

    /// The PDG codes of each subprocess, with decay products in their parent's place.
    std::vector<std::vector<int>> subprocesses() const;
    /// The names and current values of the model's input parameters.
    std::map<std::string, double> parameters() const;
    /// Changes input parameters. Evaluations that have begun or were submitted earlier keep the old values. If this
    /// throws, no value is changed.
    void set_parameters(const std::map<std::string, double>& values);

    /// Returns |M|^2 for each event: summed over helicities and colours, averaged over those of the incoming particles,
    /// and divided by the symmetry factor.
    std::vector<double> evaluate(const Events& events) const;
    /// Starts the same evaluation, and returns at once. The events' memory must stay valid until the callback is
    /// called.
    void submit(const Events& events, Callback callback) const;

    /// Divides |M|^2 by helicity configuration. All events must have the same particles. Helicities are defined in the
    /// frame of the given momenta, and a fermion's is +1 or -1.
    Breakdown by_helicity(const Events& events) const;
    /// Divides |M|^2 among the colour flows, in proportion to their squares at leading colour. Colour lines are
    /// numbered from 1, and 0 means that a particle has none.
    Breakdown by_colour_flow(const Events& events) const;

  private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace hemera
