// Copies the scales of an unweighted point into its event.
#pragma once

#include <span>

#include "io/events/event.hpp"
#include "physics/cross_section/cross_section.hpp"

namespace hemera {

/// The scales in a row of CrossSection::Columns::recorded().
class RecordedScales {
  public:
    /// The arguments must outlive this object.
    RecordedScales(const Collider& collider, const CrossSection::Columns& columns, std::span<const double> row);

    /// The random number with which the integrand has picked the subprocess, if it has.
    std::optional<double> member_unit() const;
    /// The scale of the event's record, SCALUP, which is the greater factorisation scale.
    double of_record() const;
    /// `legs` are the PDG codes of the subprocess, and `objects` are those of its clustering.
    Event::Scales all(const std::vector<int>& legs, const std::vector<LegSet>& objects) const;
    /// Gives each outgoing leg of a merged event its shower scale.
    void set_shower_scales(std::span<Event::Particle> legs, const std::vector<LegSet>& objects) const;

  private:
    double value_of(Column column) const { return row_[columns_.recorded().offset_of(column)]; }
    std::size_t beam_of(std::size_t side) const { return value_of(columns_.orientation) < 0 ? 1 - side : side; }
    double momentum_fraction(std::size_t side) const;

    const Collider& collider_;
    const CrossSection::Columns& columns_;
    std::span<const double> row_;
    /// Its numbers are constants.
    MergedScales merged_;
};

}  // namespace hemera
