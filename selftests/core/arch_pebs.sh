#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A CPU that claims architectural PEBS gets no guest PEBS.  The model has only the claim.
# shellcheck shell=dash
. ../lib/footprint.sh

remember_footprint
machine set pebs.claimed_format 15
check_refusal "architectural PEBS" pebs_guest "architectural PEBS"
ktap_finish
