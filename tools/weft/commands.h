/* The sub-commands of weft. @argv[0] is the sub-command's name, and each returns an exit status. */
#ifndef WEFT_COMMANDS_H
#define WEFT_COMMANDS_H

int run_main(int argc, char **argv);
int serve_main(int argc, char **argv);
int check_main(int argc, char **argv);

#endif
