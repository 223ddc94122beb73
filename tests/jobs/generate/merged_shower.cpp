// Showers a merged sample with Pythia, for test_merging.py. Its arguments are Pythia's data folder, the event file and
// files of settings. For each accepted event it prints "accepted", the process number, the weight, and the kT at which
// a first and a second jet are resolved.
#include <algorithm>
#include <cmath>
#include <functional>
#include <iostream>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <Pythia8/Pythia.h>
#include <Pythia8Plugins/JetMatching.h>

namespace {

/// The kT of each step of the kT algorithm with R = 1, from the hardest down. Only partons take part.
std::vector<double> splitting_scales(Pythia8::Event partons) {
    for (int i = 0; i < partons.size(); ++i) {
        if (!partons[i].isParton()) partons[i].statusNeg();
    }
    Pythia8::SlowJet algorithm(1, 1.0, 0, 1000, 1, 2, nullptr, false);
    algorithm.setup(partons);
    std::vector<double> scales(2);
    while (algorithm.sizeAll() > algorithm.sizeJet()) {
        scales.push_back(std::sqrt(algorithm.dNext()));
        algorithm.doStep();
    }
    std::ranges::sort(scales, std::greater());
    return scales;
}

}  // namespace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): an exception fails the test.
    const std::span arguments(words, static_cast<std::size_t>(count));
    Pythia8::Pythia pythia(arguments[1], false);
    for (const char* setting : {"Print:quiet = on", "PartonLevel:MPI = off", "HadronLevel:all = off"})
        pythia.readString(setting);
    pythia.settings.word("Beams:LHEF", arguments[2]);
    for (const char* file : arguments.subspan(3)) {
        if (!pythia.readFile(file)) return 1;
    }
    if (pythia.flag("JetMatching:merge")) pythia.setUserHooksPtr(std::make_shared<Pythia8::JetMatchingMadgraph>());
    if (!pythia.init()) return 1;
    while (!pythia.info.atEndOfFile()) {
        if (!pythia.next() || pythia.info.weight() * pythia.info.mergingWeight() == 0) continue;
        const std::vector<double> scales = splitting_scales(pythia.event);
        std::cout << "accepted " << pythia.info.codeSub() << ' ' << pythia.info.weight() << ' ' << scales[0] << ' '
                  << scales[1] << '\n';
    }
}
