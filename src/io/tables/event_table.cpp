// Presents the events of an LHE or HepMC3 file as a table.
#include "core/support/contracts.hpp"
#include "io/events/event_reader.hpp"
#include "io/tables/text_table.hpp"

namespace hemera {

namespace {

class EventTable : public TextTable {
  public:
    EventTable(TableFormat format, std::unique_ptr<LineReader> source)
        : TextTable(format, std::move(source)),
          events_(format == TableFormat::lhe ? read_lhe(*lines) : read_hepmc3(*lines)) {
        all_fields = {{"event", Field::Kind::whole},
                      {"weight"},
                      {"Particle_pdg", Field::Kind::whole, true},
                      {"Particle_status", Field::Kind::whole, true}};
        for (const char* name : {"px", "py", "pz", "energy", "mass"})
            all_fields.push_back({std::string("Particle_") + name, Field::Kind::real, true});
        all_fields.push_back({"Particle_helicity", Field::Kind::whole, true});
    }

    bool next(TableEntry& entry) override {
        if (!events_->next(event_)) return false;
        entry_line = events_->line();
        entry.clear(chosen.size());
        for (std::size_t i = 0; i < chosen.size(); ++i) fill(chosen[i], entry.values[i]);
        return true;
    }

  private:
    void fill(std::size_t field, std::vector<double>& values) const {
        const std::array singles{static_cast<double>(event_.number), event_.weight};
        if (field < singles.size()) return values.push_back(singles[field]);
        for (const Event::Particle& particle : event_.particles) {
            const FourVector<double>& p = particle.momentum;
            const std::array all{static_cast<double>(particle.pdg),
                                 static_cast<double>(particle.status),
                                 p.x,
                                 p.y,
                                 p.z,
                                 p.e,
                                 particle.mass,
                                 static_cast<double>(particle.helicity)};
            values.push_back(all.at(field - singles.size()));
        }
    }

    std::unique_ptr<EventReader> events_;
    Event event_;
};

}  // namespace

std::unique_ptr<TableReader> open_event_table(TableFormat format, std::unique_ptr<LineReader> lines) {
    HEMERA_EXPECT(format == TableFormat::lhe || format == TableFormat::hepmc3);
    return std::make_unique<EventTable>(format, std::move(lines));
}

}  // namespace hemera
