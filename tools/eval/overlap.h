// How much two regions share, over what they cover together. It is 0 if either is empty.
#pragma once

#include "tools/eval/sequence.h"

namespace faf::eval {

// Of upright boxes, by area.
double overlap(const io::Region& a, const io::Region& b);

// As VOT measures it: in whole pixels inside the frame, with rotated boxes as they are.
double pixel_overlap(const io::Region& a, const io::Region& b, Size frame);

}  // namespace faf::eval
