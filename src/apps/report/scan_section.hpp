// The report's section on a scan: the cross section or width against each scanned value.
#pragma once

#include "apps/report/page.hpp"

namespace hemera::report {

/// Takes the list `runs` of generate's JSON. It adds nothing if they scan no value.
void add_scan(Page& page, const std::string& source, const Json& runs);

}  // namespace hemera::report
