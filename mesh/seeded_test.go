package mesh

import _ "earshot/internal/seeded"
