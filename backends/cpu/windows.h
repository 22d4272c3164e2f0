/* hal/windows.h on a team. */
#pragma once

#include "backends/cpu/team.h"
#include "hal/windows.h"

enum { PTK_CPU_WINDOW_ROWS = 144 };

ptk_status ptk_team_run_windows(ptk_team *team, ptk_queue *queue, const ptk_windowed_work *work);
void ptk_team_drop_desks(ptk_team *team);
