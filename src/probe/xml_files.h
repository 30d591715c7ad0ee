#pragma once

#include "facts/software.h"

namespace preflight {

/// Reads an NCCL topology or graph file.
XmlFile read_xml_file(const std::string& path);

} // namespace preflight
