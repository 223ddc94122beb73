#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hemera/hardware.hpp"

// Bad input throws std::invalid_argument, whose message gives the cause and a remedy.
namespace hemera {

struct ProcessOptions {
    /// "sm", "sm-full" or a UFO folder, which may end in "-RESTRICTION".
    std::string model = "sm";
    /// An SLHA file; or empty.
    std::string param_card{};
    /// Which propagators have a width: "all", "madevent" or "stable".
    std::string widths = "stable";
    /// They hold over the parameter card.
    std::map<std::string, double> parameters{};
    Hardware hardware{};
};

/// A view of the caller's events.
struct Events {
    /// E, px, py and pz in GeV, of one particle after the other and one event after the other. The incoming particles
    /// come first. All have their physical sign.
    std::span<const double> momenta;
    /// PDG codes that give the particles' order: for all events, or for each. Without them, it is the process's.
    std::span<const int> particles{};
    /// For each event. Without them, it is the model's.
    std::span<const double> alpha_s{};
};

/// |M|^2 in parts that add up to it.
struct Breakdown {
    /// For each part, what marks it: for each particle, its helicity or else its colour and anticolour line.
    std::vector<std::vector<int>> labels;
    /// The parts of one event after the other.
    std::vector<double> values;
};

/// The squared matrix element of a process in MadGraph's syntax. Any number of threads may call one at once.
class HEMERA_EXPORT Process {
  public:
    /// It gets the values, or else the exception. It runs on a thread of the Process, and must neither throw nor
    /// destroy the Process.
    using Callback = std::function<void(std::vector<double> values, std::exception_ptr failure)>;

    explicit Process(const std::string& process, const ProcessOptions& options = {});
    /// Waits for all that was submitted.
    ~Process();
    Process(Process&& other) noexcept;
    Process& operator=(Process&& other) noexcept;

    /// The PDG codes of each subprocess, with decay products in their parent's place.
    std::vector<std::vector<int>> subprocesses() const;
    /// The model's inputs.
    std::map<std::string, double> parameters() const;
    /// Calls that have begun, or were submitted before, keep the old values. After an exception all do.
    void set_parameters(const std::map<std::string, double>& values);

    /// For each event: summed over helicities and colours, averaged over the incoming ones, and divided by the
    /// symmetry factor.
    std::vector<double> evaluate(const Events& events) const;
    /// The same, but it returns at once. The events must stay until the callback is called.
    void submit(const Events& events, Callback callback) const;

    /// The events must have the same particles. Helicities hold in the frame of the momenta, and a fermion's is +-1.
    Breakdown by_helicity(const Events& events) const;
    /// In proportion to the flows' squares at leading colour. Lines are numbered from 1, and 0 is none.
    Breakdown by_colour_flow(const Events& events) const;

  private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace hemera
