// Describes a pixel detector in a uniform field along z: its modules, their readout, and the cuts of its track finding.
//
// All lengths are in one unit of the user's choice, momenta in GeV, and charges in electrons. A module's axis u runs
// along its rows' numbers, v along its columns' numbers, and w through its thickness.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace hemera::tracker {

using Vector3 = std::array<double, 3>;

/// The pixels along one axis of a sensor, which is centred on zero.
struct PixelAxis {
    std::size_t pixels = 1;
    double pitch = 0;
    /// The pixels that are twice as wide as the pitch, in ascending order.
    std::vector<std::size_t> wide{};

    double length() const { return pitch * static_cast<double>(pixels + wide.size()); }
    bool operator==(const PixelAxis&) const = default;
};

struct Sensor {
    static constexpr std::size_t most_pixels_along_axis = 4096;

    PixelAxis u;
    PixelAxis v;

    bool operator==(const Sensor&) const = default;
};

/// What turns a cluster into a position and its error, along one axis of a module.
struct AxisResponse {
    /// The Lorentz shift, which is added to the position.
    double shift = 0;
    /// The distance that charge drifts along this axis while it crosses the whole thickness.
    double drift = 0;
    /// The errors of a cluster of several pixels, of one pixel, of one wide pixel, and of one at the module's edge.
    double error = 0;
    double error_single = 0;
    double error_single_wide = 0;
    double error_edge = 0;
};

struct Module {
    std::size_t layer = 0;
    /// The module's place in Tracker::sensors.
    std::size_t sensor = 0;
    Vector3 centre{};
    Vector3 u{};
    Vector3 v{};
    Vector3 w{};
    double thickness = 0;
    AxisResponse along_u{};
    AxisResponse along_v{};
};

struct Layer {
    /// A barrel layer surrounds the beam, and a disk stands across it.
    bool is_barrel = true;
    /// The material that a track crosses at each hit, if it comes along the module's normal.
    double radiation_lengths = 0;
    /// A cluster must have more charge than this.
    double least_cluster_charge = 0;
    /// A pixel's charge is charge_scale * (ADC - pedestal) * gain + charge_offset, truncated.
    double charge_scale = 1;
    double charge_offset = 0;
    /// Three hits whose middle one lies here may have this kink in r-z, at the momentum LinkCuts::pt.
    double max_angle = 0;
    /// The circle through three hits whose first one lies here must pass this close to the beam.
    double max_d0 = 0;
};

/// By Highland's formula, x radiation lengths scatter a fast particle of momentum p by an angle whose standard
/// deviation in one plane is highland_gev / p * sqrt(x) * (1 + highland_log_factor * ln x).
constexpr double highland_gev = 0.0136;
constexpr double highland_log_factor = 0.038;

/// Material that belongs to no layer.
struct Material {
    /// Material that is spread evenly along the track between its hits, and the share of a segment's scattering
    /// variance that each of its two hits gets.
    double radiation_lengths_per_length = 0;
    double scattering_factor = 0.5;
    /// Scattering is estimated as if no track had a greater pT than this.
    double pt_cap = INFINITY;
    double beam_pipe_radius = 0;
    double beam_pipe_radiation_lengths = 0;
};

/// Each pixel's gain and pedestal, as codes that blocks of rows of one column share.
struct Calibration {
    struct Scale {
        double offset = 0;
        double step = 1;
    };

    /// A value is offset + step * code.
    Scale gain{};
    Scale pedestal{};
    std::size_t rows_per_block = 1;
    /// These are the greatest numbers of columns and of blocks in any module.
    std::size_t columns = 0;
    std::size_t blocks = 0;
    /// The codes of a pixel are at (module * columns + column) * blocks + row / rows_per_block.
    std::vector<std::uint8_t> gain_codes{};
    std::vector<std::uint8_t> pedestal_codes{};
    /// Columns with this pedestal code or a greater one are dead or noisy, and their pixels are skipped as bad.
    std::size_t first_bad_pedestal_code = 256;
    /// A pixel's charge is raised to at least this.
    double least_charge = 0;
};

/// How a raw 32-bit word names a pixel.
struct Readout {
    struct BitField {
        unsigned lowest_bit = 0;
        unsigned bits = 0;
    };
    /// A pixel on a chip.
    struct ChipPixel {
        std::size_t row;
        std::size_t column;
    };
    /// The module's row is first_row + row_step * the chip's row, where the step is 1 or -1. Columns are alike.
    struct Chip {
        std::size_t module;
        /// The chip's place in `address_maps`.
        std::size_t address_map;
        int first_row;
        int row_step;
        int first_column;
        int column_step;
    };

    BitField link{};
    BitField chip{};
    BitField address{};
    BitField adc{};
    /// The numbers that raw files give the boards, in ascending order. A board's index is its place here.
    std::vector<std::uint32_t> boards{};
    /// A chip is at ((board's index << link.bits) + link << chip.bits) + its number in the link. Others are absent.
    std::vector<std::optional<Chip>> chips{};
    /// Each map has an entry for every value of the address, which is absent if that names no pixel.
    std::vector<std::vector<std::optional<ChipPixel>>> address_maps{};
};

/// The cuts on two hits in a pair of layers. Cluster sizes are in eighths of a pixel along v. A cut on them does not
/// apply to a hit whose size is not positive, which is so at a module's edge.
struct LayerPair {
    std::size_t inner = 0;
    std::size_t outer = 0;
    /// The greatest difference in azimuth, in radians. It is below pi / 2.
    double max_dphi = 0;
    double min_inner_z = -INFINITY;
    double max_inner_z = INFINITY;
    double max_dr = INFINITY;
    bool may_start_a_track = true;
    double min_inner_size = 0;
    double max_size_difference = INFINITY;
    /// The inner size may differ by `max_size_misfit` from size_per_slope * |dz/dr|.
    double size_per_slope = 0;
    double max_size_misfit = INFINITY;
};

struct DoubletCuts {
    /// The line through both hits must meet the beam this close to the beam spot.
    double max_z0 = 0;
    /// The least radius of the circle through both hits and the beam.
    double min_radius = 0;
};

struct LinkCuts {
    double pt = 1;
    double max_curvature = 0;
    /// The limit on the chi^2 of kinks.hpp, for which tracks miss the beam with the standard deviation `d0`.
    double max_chi2 = INFINITY;
    double d0 = 0;
    /// Of two doublets that end on one hit and enclose an angle with this cos^2 or more, the longer is dropped.
    double fishbone_min_cos2 = 0.99999;
};

struct TrackCuts {
    struct Region {
        double max_d0 = INFINITY;
        double min_pt = 0;
        double max_z0 = INFINITY;
    };

    /// How to choose among tracks that share hits. candidates.hpp and tracks.hpp give both rules.
    enum class Duplicates : std::uint8_t { by_length, by_fit };

    std::size_t min_hits = 3;
    Duplicates duplicates = Duplicates::by_length;
    /// The fit uses at most this many hits of a track, from the inside.
    std::size_t most_fitted_hits = 16;
    /// chi^2 / ndf must be below this polynomial, lowest power first, of min(pT, chi2_pt_cap).
    std::vector<double> max_chi2_ndf{10};
    double chi2_pt_cap = 10;
    Region three_hits{};
    Region more_hits{};
};

struct VertexCuts {
    std::size_t min_hits = 4;
    double min_pt = 0.5;
    /// Two tracks are neighbours within this distance in z0, and this chi^2.
    double max_dz = 0;
    double max_pair_chi2 = 9;
    /// Only a track with at most this error on z0 counts its neighbours, and it needs `min_neighbours` to be a seed.
    double max_seed_error = 0;
    std::size_t min_neighbours = 2;
    /// Tracks with a greater chi^2 leave their vertex, in the fit before the splitting and in that after it.
    std::array<double, 2> outlier_chi2{50, 5000};
    double split_above_chi2_ndf = 9;
    std::size_t split_min_ndf = 4;
    double split_min_separation_chi2 = 4;
};

struct Tracker {
    static constexpr std::size_t most_modules = 1 << 16;
    static constexpr std::size_t most_layers = 64;
    /// No path through the layer pairs may have more layers than this, and so none may be a cycle.
    static constexpr std::size_t most_hits_on_track = 16;

    std::vector<Sensor> sensors{};
    std::vector<Module> modules{};
    std::vector<Layer> layers{};
    /// The pT of a unit charge on a circle of unit radius. It is negative if the field points towards -z.
    double gev_per_radius = 0;
    /// Hits, tracks and vertices are given relative to this point.
    Vector3 beam_spot{};
    Material material{};
    std::optional<Readout> readout{};
    std::optional<Calibration> calibration{};

    std::vector<LayerPair> pairs{};
    DoubletCuts doublets{};
    LinkCuts links{};
    TrackCuts tracks{};
    VertexCuts vertices{};
};

}  // namespace hemera::tracker
