// All of `make test-page`, in one process and one browser. Each file also runs by itself. The longest come first.
import "./page-random.test.mjs";
import "./page-dialogs.test.mjs";
import "./page-reading.test.mjs";
import "./page-jobs.test.mjs";
import "./page-needs.test.mjs";
import "./page-writing.test.mjs";
import "./page-text.test.mjs";
