// Draws the spin state in which a production leaves the particles that are to decay (see joint_spins.hpp).
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/math/four_vector.hpp"
#include "physics/amplitude/crossing.hpp"
#include "physics/decays/decay_catalogue.hpp"
#include "physics/decays/joint_spins.hpp"

namespace hemera {

class ProductionSpins {
  public:
    /// Events that Hemera has just made have their helicities. Those of a file may lack them, or have another frame's.
    enum class Helicities : std::uint8_t { given, drawn };

    /// An event as the amplitudes see it.
    struct Point {
        /// The place of its class among those of the constructor.
        std::size_t amplitude = 0;
        double alpha_s = 0;
        /// The momenta of the class's legs, on their mass shells, in the frame of the helicities.
        std::vector<FourVector<double>> momenta{};
        std::array<int, max_legs> helicities{};
        /// The amplitude of each state of parents(), with the first one's helicity running fastest. The list is empty
        /// if they all vanish, or are not finite.
        SpinAmplitudes joint{};
    };

    /// Traces and loads kernels for each set of classes that are crossings of each other. A null class gets none. The
    /// device must outlive this object, which many threads may use at once.
    ProductionSpins(const Model& model, const std::vector<const AmplitudeClass*>& classes, const WidthRules& widths,
                    Helicities helicities, const DecayCatalogue& catalogue, Device& host);
    ~ProductionSpins();

    /// The legs of a class that decay.
    const std::vector<LegIndex>& parents(std::size_t amplitude) const { return routes_[amplitude].value().parents; }
    /// Gives each point its joint state, and its helicities if they are drawn.
    void complete(std::span<Point> points, ItemRandom& random) const;

  private:
    struct Kernels;
    struct Route {
        /// The place in `kernels_`.
        std::size_t kernels;
        Crossing crossing;
        std::vector<LegIndex> parents{};
    };

    void set_momenta(Batch& batch, ColumnRange momenta, Column alpha_s, std::span<Point* const> points) const;
    void draw_helicities(const Kernels& kernels, Batch& batch, std::span<Point* const> points,
                         ItemRandom& random) const;
    void draw_joint_states(const Kernels& kernels, Batch& batch, std::span<Point* const> points,
                           ItemRandom& random) const;
    const Crossing& crossing_of(const Point& point) const { return routes_[point.amplitude].value().crossing; }

    std::vector<Kernels> kernels_;
    /// For each class, how it is served.
    std::vector<std::optional<Route>> routes_;
};

}  // namespace hemera
