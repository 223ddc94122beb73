// The columns of the batches in which the weights of the matrix element method are integrated.
//
// A batch starts with the InputColumns, which the device fills and whose number depends on the topology. The
// WeightColumns come after the longest of those, so that all topologies of a hypothesis can share the amplitudes'
// kernels. point_kernel.hpp explains the proxy and the kept points.
#pragma once

#include "jit/ir/layout.hpp"
#include "jobs/mem/assignment.hpp"
#include "jobs/mem/mapping_input.hpp"

namespace hemera {

/// The columns that describe a run, which is a series of consecutive points of the lattice rule. That rule is the
/// quasi-random sequence of jit::lattice_number().
struct LatticeRunColumns : Layout {
    /// The point's place in its run.
    Column place = column();
    /// The index of the run's first point in the lattice rule, or in the regular grid.
    Column first_index = column();
    /// The independent estimate to which the run belongs, counted up to WeightColumns::replicas.
    Column replica = column();
    /// The proxy and the integrand are multiplied by this factor. The scaled proxy is the probability to keep a point,
    /// once it is clamped between `least_keep_probability` and 1.
    Column proxy_scale = column();
    Column least_keep_probability = column();
    /// The host's number for the run, which comes back with each of its outliers.
    Column label = column();
};
inline constexpr LatticeRunColumns lattice_run_columns;

/// All columns that the device fills for one topology.
struct InputColumns : LatticeRunColumns {
    InputColumns(const Topology& topology, std::size_t detectors)
        : mapping_input(columns(MappingInput::shape_for(topology))), detector_factors(range(detectors)) {}

    Columns<MappingInput> mapping_input;
    /// For each detector, the assignment's factor at this scan point, relative to its mean over the whole scan.
    ColumnRange detector_factors;
    /// With VEGAS this is Recipe::table_start_column(), which tells where the sweep's grid starts in the launch's
    /// table. On the regular grid it is the run's last given value, the number of points along each axis.
    Column grid = column();
};

/// The given values of one run on the host, in the order of the InputColumns.
class GivenValues {
  public:
    /// The values for one assignment at one scan point. Those of the LatticeRunColumns start at zero.
    GivenValues(const Hypothesis& hypothesis, const Assignment& assignment, std::size_t point);

    /// The value of one of the `lattice_run_columns`.
    double& operator[](Column column);
    /// Appends the value that InputColumns::grid has on the regular grid.
    void add_points_per_axis(double points) { values_.push_back(points); }
    std::span<const double> all() const { return values_; }

  private:
    std::vector<double> values_;
};

/// The columns that the kernels of one hypothesis write. The amplitudes take their scratch columns after these.
///
/// Below, g is the proxy and f the integrand, both times `proxy_scale`. The probability to keep the point is p, and k
/// is 1 for a kept point and else 0.
struct WeightColumns : Layout {
    /// Each round makes this many independent estimates, whose spread gives the error.
    static constexpr std::size_t replicas = 32;
    /// In a row of kept_row(), the density and the incoming momenta take this many values before the outgoing momenta.
    static constexpr std::size_t values_before_outgoing = 1 + 4 * Topology::incoming_legs;

    /// The columns of one class of subprocesses in Setup::classes.
    struct OfAmplitude {
        Column squared_amplitude;
        /// The sum of x1 f(x1) x2 f(x2) over the class's subprocesses.
        Column luminosity;
        /// The same sum for the mirror images, in which the two partons come from the opposite beams.
        Column mirrored_luminosity;
    };

    explicit WeightColumns(const Hypothesis& hypothesis);

    /// The momenta of all legs of a process with this many outgoing ones.
    MomentaColumns momenta(std::size_t outgoing_legs) const;
    MomentaColumns incoming_momenta() const { return momenta(0); }
    MomentaColumns outgoing_momenta(std::size_t outgoing_legs) const;
    /// The row that a searching round returns for a hit: the proxy, and then the bin on each axis.
    ColumnRange hit_row(std::size_t dimensions) const { return {proxy, 1 + dimensions}; }
    /// The row that a kept point returns if the card asks for momenta: the density, and then all momenta.
    ColumnRange kept_row(std::size_t outgoing_legs) const { return {density, 1 + momenta(outgoing_legs).size()}; }

    /// The next two columns hold g^2 and g^4.
    Column proxy_squared = column();
    Column proxy_fourth = column();
    /// This column holds k g / p.
    Column kept_proxy = column();
    /// These columns hold k f / p, for each detector.
    ColumnRange kept_values;
    /// For each detector, the factors of f that depend on it.
    ColumnRange likelihoods;
    /// This column holds 1 if g or f is not finite, and else 0.
    Column non_finite = column();
    /// This column holds k. The kernels of the PDFs and amplitudes skip the points where it is 0.
    Column is_kept = column();
    /// `partonic_sum` times the first factor and a likelihood is f / p, and times the second it is `density`.
    Column value_factor = column();
    Column density_factor = column();
    Column alpha_s = column();
    /// This column holds 1 where an amplitude was computed again in double precision (see AmplitudeColumns::redone).
    Column redone = column();
    /// This column collects the sum of luminosity times |M|^2 over the classes.
    Column partonic_sum = column();
    /// An *outlier* is a point whose g is above 1. These two columns hold its g, or else 0, and its run's label.
    Column outlier = column();
    Column outlier_label = column();
    /// This column holds g.
    Column proxy = column();
    /// The point's VEGAS bin on each axis. hit_row() needs these columns right after `proxy`.
    ColumnRange bins;
    /// The momentum fractions x1 and x2.
    Columns<std::array<Real, 2>> fractions = columns<std::array<Real, 2>>();
    /// The integrand per Lorentz-invariant phase space, up to a constant. It ranks the sampled configurations.
    Column density = column();
    /// There is room here for the momenta of the longest final state. kept_row() needs them right after `density`.
    ColumnRange all_momenta;
    /// If taus are polarised, each outgoing leg has a column. A tau of helicity h gets the factor 1 + h times its
    /// value.
    ColumnRange asymmetries;
    std::vector<OfAmplitude> amplitudes;
};

}  // namespace hemera
