-- Redis refuses even this script while it is full, a replica, or unable to write its files.
return 1
